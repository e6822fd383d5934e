import { Command } from 'commander';
import { GATE_FLAGS, readSettings, withSettings } from './settings.js';

export function demoCommands(): Command[] {
  const command = new Command('demo').description('see what the cache serves and refuses; needs no key');
  withSettings(command, GATE_FLAGS).action(async () => {
    const { tour } = await import('./demo/tour.js');
    process.stdout.write(await tour(readSettings(command, { store: 'memory', mode: 'serve' })));
  });
  return [command];
}
