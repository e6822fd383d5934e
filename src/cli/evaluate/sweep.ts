import { Command } from 'commander';
import { readSettings, withSettings } from '../settings.js';
import { type OutputFlags, printReport, withOutputFlags } from './output.js';
import { progressOnStderr } from './progress.js';
import { REPLAY_SETTINGS, readTraffic, type TrafficFlags, withTrafficFlags } from './traffic.js';

async function run(flags: TrafficFlags & OutputFlags, command: Command): Promise<void> {
  const settings = readSettings(command, { store: 'memory', index: 'memory' });
  const traffic = await readTraffic(flags, settings);
  const { sweep } = await import('../../evaluate/sweep/sweep.js');
  const { sweepReport } = await import('../../evaluate/sweep/report.js');
  const results = await sweep(settings, traffic, progressOnStderr());
  await printReport(flags, results, sweepReport(results));
}

export function sweepCommand(): Command {
  const command = new Command('sweep').description('replay requests over thresholds, cache sizes and shard counts');
  return withSettings(withOutputFlags(withTrafficFlags(command)), REPLAY_SETTINGS).action(run);
}
