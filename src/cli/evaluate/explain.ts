import { Command } from 'commander';
import { GATE_FLAGS, readSettings, withSettings } from '../settings.js';
import { type OutputFlags, printReport, withOutputFlags } from './output.js';

export function explainCommand(): Command {
  const command = new Command('explain')
    .description('say whether the answer to one prompt would be served for another, and why')
    .argument('<a>', 'the prompt whose answer is stored')
    .argument('<b>', 'the prompt asked later');
  return withSettings(withOutputFlags(command), GATE_FLAGS).action(async (a: string, b: string, flags: OutputFlags) => {
    const settings = readSettings(command, { store: 'memory', index: 'memory' });
    const { explain, explanationReport } = await import('../../evaluate/explain.js');
    const explained = await explain(settings, a, b);
    await printReport(flags, explained, explanationReport(explained));
  });
}
