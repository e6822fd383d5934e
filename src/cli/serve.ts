import { Command } from 'commander';
import { agentOptions } from '../core/agent-options.js';
import { messageOf } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import { parse } from '../core/parse.js';
import { type ProxySettings, proxyOptions } from '../proxy/options.js';
import { tuneCollector } from './collector.js';
import { exitDespiteUnreadLines, printLines } from './log-output.js';
import { ALL_FLAGS, givenOptions, withSettings } from './settings.js';
import { stopRequested } from './shutdown.js';
import type { Serving } from './workers/supervisor.js';

const RELOADABLE = ['policies', ...Object.keys(agentOptions)];

/** Some gateways take their key in the query. */
const withoutQuery = (url: string): string => url.replace(/[?#].*/s, '');

const settingsOf = (given: JsonObject): ProxySettings => parse(proxyOptions, given, 'INVALID_OPTIONS', 'options');

async function start(settings: ProxySettings, given: JsonObject): Promise<Serving> {
  if (settings.workers > 1) return (await import('./workers/supervisor.js')).startWorkers(settings, given);
  tuneCollector();
  const { url, close, context } = await (await import('../proxy/server.js')).startProxy(settings, {
    loadsVerifier: true,
    writeLog: printLines,
  });
  return { url, close, reload: (changed) => context.service.configure(settingsOf({ ...given, ...changed })) };
}

function reload(server: Serving, command: Command): void {
  try {
    const given = givenOptions(command);
    settingsOf(given);
    server.reload(Object.fromEntries(RELOADABLE.map((name) => [name, given[name]])));
    console.log(`vetocache reloaded ${RELOADABLE.join(', ')}`);
  } catch (error) {
    console.error(`vetocache: kept the old options: ${messageOf(error)}`);
  }
}

export function serveCommand(): Command {
  const command = new Command('serve').description('run the caching proxy');
  return withSettings(command, ALL_FLAGS).action(async () => {
    const given = givenOptions(command);
    const settings = settingsOf(given);
    const server = await start(settings, given);
    const stopping = stopRequested();
    // Without a file there is nothing to read again, and a closed terminal ends the server as usual.
    if (command.opts().config) process.on('SIGHUP', () => reload(server, command));
    console.log(`vetocache is listening on ${server.url}`);
    console.log(`  OpenAI clients:    ${server.url}/v1 → ${withoutQuery(settings.upstream)}`);
    console.log(`  Anthropic clients: ${server.url} → ${withoutQuery(settings.anthropicUpstream)}`);
    await stopping;
    await server.close();
    exitDespiteUnreadLines();
  });
}
