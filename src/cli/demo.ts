import { Command } from 'commander';
import { GATE_FLAGS, readSettings, withSettings } from './settings.js';
import { stopRequested } from './shutdown.js';

export function demoCommands(): Command[] {
  const command = new Command('demo')
    .description('see what the cache serves and refuses; needs no key')
    .option('--serve', 'run the proxy on made-up traffic, and show it on the dashboard');
  withSettings(command, [...GATE_FLAGS, 'port', 'host', 'mode', 'adminToken']).action(async ({ serve }) => {
    const settings = readSettings(command, { store: 'memory', workers: 1 });
    if (serve) {
      const { showcase } = await import('./demo/showcase.js');
      return showcase(settings, stopRequested);
    }
    const { tour } = await import('./demo/tour.js');
    process.stdout.write(await tour(settings));
  });
  return [command];
}
