// The program of each process that `serve --workers` starts.
import cluster from 'node:cluster';
import { VetocacheError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { proxyOptions } from '../../proxy/options.js';
import { type RunningProxy, startProxy } from '../../proxy/server.js';
import { tuneCollector } from '../collector.js';
import { stopRequested } from '../shutdown.js';
import { Questions, type ToPrimary, type ToWorker } from './messages.js';

const COMBINING_LIMIT_MS = 10_000;

const combining = new Questions<string>();
let proxy: RunningProxy | undefined;
/** Kept, since they may arrive while the proxy is still starting. */
let reloaded: JsonObject | undefined;
let logSent: Promise<unknown> | undefined;

// A send fails only when the primary has gone, and this process then ends too.
const send = (message: ToPrimary): void => void cluster.worker?.send(message, () => {});

function writeLog(lines: string): boolean {
  logSent = new Promise((sent) => cluster.worker?.send({ type: 'log', lines } satisfies ToPrimary, sent));
  return true;
}

function applyReloaded(): void {
  if (reloaded) proxy?.context.service.configure(proxyOptions.parse(reloaded));
}

async function serve(options: JsonObject): Promise<void> {
  const onNotice = (message: string): void => send({ type: 'notice', message });
  const metricsText = (): Promise<string> =>
    combining.ask((id) => send({ type: 'combine-metrics', id }), COMBINING_LIMIT_MS);
  try {
    proxy = await startProxy(proxyOptions.parse({ ...options, onNotice }), {
      metricsText,
      writeLog,
      loadsVerifier: true,
    });
    applyReloaded();
  } catch (error) {
    if (!(error instanceof VetocacheError)) throw error;
    return send({ type: 'failed', code: error.code, message: error.message });
  }
  const stopping = stopRequested();
  send({ type: 'listening', url: proxy.url });
  await stopping;
  await proxy.close();
  await logSent;
}

process.on('message', async (message: ToWorker) => {
  if (message.type === 'combined-metrics') combining.answer(message.id, message.text);
  if (message.type === 'read-metrics') {
    send({
      type: 'readings',
      id: message.id,
      readings: (await proxy?.context.metrics.registry.getMetricsAsJSON()) ?? [],
    });
  }
  if (message.type === 'reload') {
    reloaded = message.options;
    applyReloaded();
  }
  if (message.type === 'start') {
    await serve(message.options);
    cluster.worker?.disconnect();
  }
});
// Sent to the whole process group, it is the primary's to act on.
process.on('SIGHUP', () => {});
tuneCollector();
send({ type: 'loaded' });
