import { Command, InvalidArgumentError } from 'commander';
import { VetocacheError } from '../../core/errors.js';
import { without } from '../../core/json.js';
import type { OperatingPoint } from '../../evaluate/calibrate/operating-point.js';
import { GATE_FLAGS, givenOptions, readSettings, withSettings } from '../settings.js';
import { type OutputFlags, outputFile, printNotice, printReport, withOutputFlags, writeOutputFile } from './output.js';
import { progressOnStderr } from './progress.js';

const DEFAULT_CONFIG = 'vetocache.calibrated.json';

interface Flags extends OutputFlags {
  pairs?: string[];
  maxFalseHitRate?: number;
  profile?: string;
  out?: string;
  embedderKey?: string;
}

function shareArgument(text: string): number {
  const share = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (!(share > 0 && share < 1))
    throw new InvalidArgumentError('Expected a share between 0 and 1, such as 0.01 or 1%.');
  return share;
}

/** A floor holds only for the embedder and vocabulary that it was measured with, so the user's options go with it. */
async function writeConfig(command: Command, { profile, minSimilarity }: OperatingPoint): Promise<string> {
  const { out = DEFAULT_CONFIG, embedderKey } = command.opts<Flags>();
  // A key given by flag or variable was kept out of files on purpose.
  const given = without(givenOptions(command), embedderKey === undefined ? [] : ['embedderKey']);
  const config = { ...given, embedder: readSettings(command).embedder, profile, minSimilarity };
  await writeOutputFile(out, `${JSON.stringify(config, null, 2)}\n`, 0o600);
  return out;
}

async function run(flags: Flags, command: Command): Promise<void> {
  const settings = readSettings(command, { store: 'memory', index: 'memory' });
  if (flags.out !== undefined && flags.maxFalseHitRate === undefined) {
    throw new VetocacheError('INVALID_OPTIONS', '--out needs --max-false-hit-rate, which says what to choose');
  }
  if (flags.profile === 'exact')
    throw new VetocacheError('INVALID_OPTIONS', 'the profile exact has nothing to calibrate');
  const { loadPairs } = await import('../../evaluate/pairs.js');
  const pairs = await loadPairs(flags.pairs, printNotice);
  const { calibrate } = await import('../../evaluate/calibrate/calibrate.js');
  const { calibrationReport } = await import('../../evaluate/calibrate/report.js');
  const calibration = await calibrate(settings, pairs, flags, progressOnStderr());
  const { recommendation } = calibration;
  const config = recommendation?.verdict === 'configure' ? await writeConfig(command, recommendation.heldBack) : null;
  await printReport(flags, { ...calibration, config }, calibrationReport(calibration, config));
}

export function calibrateCommand(): Command {
  const command = new Command('calibrate')
    .description('measure thresholds on labelled pairs, and choose settings that meet a false-hit rate')
    .option('--pairs <files...>', 'JSONL or CSV with a, b and label (default: the bundled pairs)')
    .option('--max-false-hit-rate <share>', 'the most false hits per semantic hit, such as 0.01 or 1%', shareArgument)
    .option('--out <file>', `where to write the chosen settings (default: ${DEFAULT_CONFIG})`, outputFile);
  // Volatile pairs are always let in.
  const settings = GATE_FLAGS.filter((name) => name !== 'volatility');
  return withSettings(withOutputFlags(command), settings).action(run);
}
