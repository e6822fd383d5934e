import { Command } from 'commander';
import { ALL_FLAGS, readSettings, withSettings } from './settings.js';
import { stopRequested } from './shutdown.js';

export function serveCommand(): Command {
  const command = new Command('serve').description('run the caching proxy');
  return withSettings(command, ALL_FLAGS).action(async () => {
    const settings = readSettings(command);
    const { startProxy } = await import('../proxy/server.js');
    const proxy = await startProxy(settings);
    const stopping = stopRequested();
    console.log(`vetocache is listening on ${proxy.url}`);
    console.log(`  OpenAI clients:    ${proxy.url}/v1 → ${settings.upstream}`);
    console.log(`  Anthropic clients: ${proxy.url} → ${settings.anthropicUpstream}`);
    await stopping;
    await proxy.close();
  });
}
