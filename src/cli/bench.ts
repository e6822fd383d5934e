import { Command, InvalidArgumentError, Option } from 'commander';
import type { SizingRequest } from '../evaluate/sizing/size.js';
import { DISTRIBUTIONS } from '../evaluate/synthetic-vectors.js';
import { MAX_DIMENSIONS } from '../search/layout.js';
import { type OutputFlags, printReport, withOutputFlags } from './evaluate/output.js';
import { withProgressBar } from './progress-bar.js';
import { GATE_FLAGS, givenOptions, numberArgument, readSettings, withSettings } from './settings.js';

const MOST_CLIENTS = 10_000;
const LONGEST_SECONDS = 3600;

type BenchFlags = OutputFlags & Omit<SizingRequest, 'entries' | 'wholeLookup'> & { entries?: number };

function positive(most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = numberArgument(text);
    if (value <= 0) throw new InvalidArgumentError('Expected a number above 0.');
    if (value > most) throw new InvalidArgumentError(`Expected at most ${most}.`);
    return value;
  };
}

function whole(most?: number): (text: string) => number {
  return (text) => {
    const value = positive(most)(text);
    if (!Number.isInteger(value)) throw new InvalidArgumentError('Expected a whole number.');
    return value;
  };
}

async function run(flags: BenchFlags, command: Command): Promise<void> {
  const settings = readSettings(command);
  const wholeLookup = givenOptions(command).embedder !== undefined;
  const request = { ...flags, entries: flags.entries ?? settings.maxEntries, wholeLookup };
  const [{ size }, { answerOf }, { serveCommandLine }, { sizingReport }] = await Promise.all([
    import('../evaluate/sizing/size.js'),
    import('../evaluate/sizing/answer.js'),
    import('../evaluate/sizing/serve-command.js'),
    import('../evaluate/sizing/report.js'),
  ]);
  const sizing = await withProgressBar((progress) => size(request, settings, progress));
  const [answer, serve] = [answerOf(sizing), serveCommandLine(sizing, command.opts())];
  await printReport(flags, { answer, serve, ...sizing }, sizingReport(sizing, answer, serve));
}

export function benchCommands(): Command[] {
  const distribution = new Option('--distribution <name>', 'how generated vectors cluster');
  const command = new Command('bench')
    .description('measure this host, to size a deployment; with --embedder, the whole lookup')
    .option('--entries <count>', 'the entries in your largest scope (default: 100000)', whole())
    .option(
      '--dimensions <count>',
      "of a vector (default: the file's or the embedder's, else 1536)",
      whole(MAX_DIMENSIONS),
    )
    .option('--concurrency <count>', 'the lookups under way at once', whole(MOST_CLIENTS), 64)
    .option('--p99-ms <milliseconds>', 'the latency to stay within', positive(), 100)
    .option('--qps <rate>', 'judge the p99 at this many lookups a second', positive())
    .option('--vectors <file>', 'your own: .npy, .fvecs, .f32, JSON, JSON Lines or CSV')
    .addOption(distribution.choices(DISTRIBUTIONS).default('natural').conflicts(['vectors', 'embedder']))
    .option('--seconds <count>', 'about how long to measure for', positive(LONGEST_SECONDS), 60);
  const settings = GATE_FLAGS.filter((name) => name !== 'volatility');
  return [withSettings(withOutputFlags(command), settings).action(run)];
}
