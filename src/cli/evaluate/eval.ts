import { Command, Option } from 'commander';
import type { ProxySettings } from '../../proxy/options.js';
import { readSettings, withSettings } from '../settings.js';
import { type AgentFlags, replayAgents, withAgentFlags } from './agents.js';
import { type OutputFlags, printNotice, printReport, withOutputFlags } from './output.js';
import { progressOnStderr } from './progress.js';
import { REPLAY_SETTINGS, readTraffic, type TrafficFlags, withTrafficFlags } from './traffic.js';

interface Flags extends TrafficFlags, AgentFlags, OutputFlags {
  pairs?: string[];
  prices?: string;
  intents?: string;
}

async function replayTraffic(flags: Flags, settings: ProxySettings): Promise<void> {
  const { loadPairs } = await import('../../evaluate/pairs.js');
  const { Prices } = await import('../../evaluate/eval/prices.js');
  const [traffic, pairs, prices] = await Promise.all([
    readTraffic(flags, settings),
    loadPairs(flags.pairs, printNotice),
    Prices.load(flags.prices),
  ]);
  const { evaluate } = await import('../../evaluate/eval/evaluate.js');
  const { evaluationReport } = await import('../../evaluate/eval/report.js');
  const evaluation = await evaluate(settings, { traffic, pairs, prices }, progressOnStderr());
  await printReport(flags, evaluation, evaluationReport(evaluation));
}

async function replayIntents(path: string, flags: Flags, settings: ProxySettings): Promise<void> {
  const { loadIntentSets } = await import('../../evaluate/intent-sets.js');
  const { evaluateIntents } = await import('../../evaluate/eval/intents.js');
  const { intentsReport } = await import('../../evaluate/eval/intents-report.js');
  const evaluation = await evaluateIntents(settings, await loadIntentSets(path, printNotice), progressOnStderr());
  await printReport(flags, evaluation, intentsReport(evaluation));
}

function run(flags: Flags, command: Command): Promise<void> {
  const settings = readSettings(command, { store: 'memory', index: 'memory' });
  if (flags.agents) return replayAgents(flags, settings);
  return flags.intents === undefined ? replayTraffic(flags, settings) : replayIntents(flags.intents, flags, settings);
}

export function evalCommand(): Command {
  const intents = new Option('--intents <path>', 'instead, replay a file or folder of requests labelled by intent');
  const command = withTrafficFlags(new Command('eval'))
    .description('replay requests through the cache: hits, false hits and savings, rule by rule')
    .option('--pairs <files...>', 'labelled pairs for the study of the vetoes (default: the bundled pairs)')
    .option('--prices <file>', 'JSON prices that override the bundled ones')
    .addOption(intents.conflicts(['log', 'requests', 'seed', 'pairs', 'prices']));
  return withSettings(withOutputFlags(withAgentFlags(command)), REPLAY_SETTINGS).action(run);
}
