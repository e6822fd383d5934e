import { Command } from 'commander';
import type { JsonObject } from '../core/json.js';
import { parse } from '../core/parse.js';
import { type ProxySettings, proxyOptions } from '../proxy/options.js';
import { ALL_FLAGS, givenOptions, withSettings } from './settings.js';
import { stopRequested } from './shutdown.js';

/** Some gateways take their key in the query. */
const withoutQuery = (url: string): string => url.replace(/[?#].*/s, '');

async function start(settings: ProxySettings, given: JsonObject): Promise<{ url: string; close(): Promise<void> }> {
  if (settings.workers > 1) return (await import('./workers/supervisor.js')).startWorkers(settings, given);
  return (await import('../proxy/server.js')).startProxy(settings);
}

export function serveCommand(): Command {
  const command = new Command('serve').description('run the caching proxy');
  return withSettings(command, ALL_FLAGS).action(async () => {
    const given = givenOptions(command);
    const settings = parse(proxyOptions, given, 'INVALID_OPTIONS', 'options');
    const server = await start(settings, given);
    const stopping = stopRequested();
    console.log(`vetocache is listening on ${server.url}`);
    console.log(`  OpenAI clients:    ${server.url}/v1 → ${withoutQuery(settings.upstream)}`);
    console.log(`  Anthropic clients: ${server.url} → ${withoutQuery(settings.anthropicUpstream)}`);
    await stopping;
    await server.close();
  });
}
