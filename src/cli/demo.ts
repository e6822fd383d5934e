import { Command } from 'commander';
import { cacheOptions } from '../core/options.js';
import { GATE_FLAGS, givenOptions, readSettings, withSettings } from './settings.js';
import { stopRequested } from './shutdown.js';

export function demoCommands(): Command[] {
  const command = new Command('demo')
    .description('see what the cache serves and refuses; needs no key')
    .option('--serve', 'run the proxy on made-up traffic, and show it on the dashboard');
  withSettings(command, [...GATE_FLAGS, 'port', 'host', 'mode', 'adminToken']).action(async ({ serve }) => {
    const settings = readSettings(command, { store: 'memory', index: 'memory', workers: 1 });
    if (serve) {
      const { showcase } = await import('./demo/showcase.js');
      return showcase(settings, stopRequested);
    }
    const { tour } = await import('./demo/tour.js');
    // A configuration file may hold the proxy's options too, which the library refuses.
    const given = Object.entries(givenOptions(command)).filter(([name]) => name in cacheOptions.shape);
    process.stdout.write(await tour({ ...Object.fromEntries(given), store: 'memory', index: 'memory' }));
  });
  return [command];
}
