import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../src/core/errors.js';
import { type Server, startVetocache } from '../proxy/servers.js';
import { startUpstream } from '../proxy/upstream.js';
import type { QuietReply } from './quiet-tenant.js';
import type { Check, Memory, RunningProxy, Scenario } from './scenario.js';
import { QUIET_MODEL, type Reply, Tenant } from './tenant.js';

export const HEAP_LIMIT = '--max-old-space-size=256';
const PROBE = ['--expose-gc', '--import', new URL('memory-probe.mjs', import.meta.url).href];
const ADMIN_TOKEN = 'the-benchmark-admin-token';
const WARM_UP_MS = 500;
const IDLE_MS = 1500;
const HEALTH_EVERY_MS = 100;

/** One scenario at one count, on a proxy of its own. */
export interface Run {
  count: number;
  seconds: number;
  /** Undefined if the proxy died. */
  memory: { idle: Memory; final: Memory } | undefined;
  busy: Reply[];
  quiet: { idle: QuietReply[]; loaded: QuietReply[] };
  checks: Check[];
}

function drive({ url, process: child }: Server): RunningProxy {
  const lines = on(createInterface(child.stdout), 'line', { close: ['close'] });
  return {
    url,
    busy: new Tenant(url, 'busy'),
    admin: (route, body) =>
      fetch(`${url}/admin/${route}`, {
        method: 'POST',
        headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
        body: JSON.stringify(body),
      }),
    async memory() {
      if (!child.kill('SIGUSR2')) throw new Error('the proxy has ended');
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        const [text] = line.value as [string];
        if (text.startsWith('memory ')) return JSON.parse(text.slice('memory '.length));
      }
      throw new Error('the proxy has ended');
    },
  };
}

interface QuietTenant extends Disposable {
  upstreamUrl: string;
  begin(proxyUrl: string): Promise<unknown>;
  /** The replies to the requests that were sent since this was last called. */
  take(): Promise<QuietReply[]>;
}

async function startQuietTenant(): Promise<QuietTenant> {
  const child = fork(join(import.meta.dirname, 'quiet-tenant.ts'));
  const exited = new AbortController();
  child.once('exit', () => exited.abort());
  const next = async <Message>(): Promise<Message> => (await once(child, 'message', { signal: exited.signal }))[0];
  const tell = (message: string): Promise<QuietReply[]> => {
    child.send(message);
    return next();
  };
  return {
    upstreamUrl: await next(),
    begin: tell,
    take: () => tell('take'),
    [Symbol.dispose]: () => void child.kill(),
  };
}

/** Says whether `/health` reported trouble before `work` had ended. */
async function degradesDuring(url: string, work: Promise<unknown>): Promise<boolean> {
  const ended = work.then(
    () => true,
    () => true,
  );
  do {
    const health = await fetch(`${url}/health`).then((response) => response.text(), messageOf);
    if (health.includes('degraded')) return true;
  } while (!(await Promise.race([ended, sleep(HEALTH_EVERY_MS, false)])));
  return false;
}

export async function runScenario(scenario: Scenario, count: number, workFolder: string): Promise<Run> {
  await using upstream = await startUpstream(scenario.onEmbeddings);
  const folder = await mkdtemp(join(workFolder, 'run-'));
  const options = await scenario.options?.({ upstreamUrl: `${upstream.url}/v1`, folder, count });
  const config = join(folder, 'options.json');
  using quiet = await startQuietTenant();
  const upstreams = [{ models: [QUIET_MODEL], url: `${quiet.upstreamUrl}/v1` }];
  await writeFile(config, JSON.stringify({ adminToken: ADMIN_TOKEN, upstreams, ...options }));
  await using server = await startVetocache(upstream, ['--config', config], [HEAP_LIMIT, ...PROBE]);
  server.process.stderr.pipe(process.stderr, { end: false });
  const proxy = drive(server);

  await quiet.begin(proxy.url);
  await sleep(WARM_UP_MS);
  const idle = await proxy.memory();
  await quiet.take();
  await sleep(IDLE_MS);
  const run: Run = {
    count,
    seconds: 0,
    memory: undefined,
    busy: proxy.busy.replies,
    quiet: { idle: await quiet.take(), loaded: [] },
    checks: [],
  };

  const startedAt = performance.now();
  const loading = scenario.run(proxy, count);
  const watching = degradesDuring(proxy.url, loading);
  await loading.catch(() => {});
  run.seconds = (performance.now() - startedAt) / 1000;
  run.quiet.loaded = await quiet.take();
  try {
    run.checks = await (await loading)({ idle, quiet: run.quiet.loaded, degraded: await watching });
  } catch (error) {
    run.checks = [[`the load runs to its end: ${messageOf(error)}`, false]];
  }
  run.memory = await proxy.memory().then(
    (final) => ({ idle, final }),
    () => undefined,
  );
  return run;
}
