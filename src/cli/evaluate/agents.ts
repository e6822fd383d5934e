import { type Command, Option } from 'commander';
import { VetocacheError } from '../../core/errors.js';
import { httpUrl } from '../../core/fields.js';
import type { Settings } from '../../core/options.js';
import { parse } from '../../core/parse.js';
import { type OutputFlags, printReport } from './output.js';
import { progressOnStderr } from './progress.js';

export interface AgentFlags {
  agents?: boolean;
  data?: string;
  upstream?: string;
  model?: string;
}

export function withAgentFlags(command: Command): Command {
  const agents = new Option('--agents', 'instead, compare the rules for replaying tool calls and trajectories');
  const ofAgents = (usage: string, help: string): Option =>
    new Option(usage, `with --agents: ${help}`).implies({ agents: true });
  return command
    .addOption(agents.conflicts(['log', 'requests', 'pairs', 'prices', 'intents']))
    .addOption(ofAgents('--data <folder>', 'public data too, from its requests/ and tools/'))
    .addOption(ofAgents('--upstream <url>', 'a real model in place of the oracle; the key is VETOCACHE_UPSTREAM_KEY'))
    .addOption(ofAgents('--model <name>', 'the model at --upstream (default: gpt-4o-mini)'));
}

export async function replayAgents(
  flags: AgentFlags & OutputFlags & { seed: number },
  settings: Settings,
): Promise<void> {
  const { seed, data, upstream: url, model = 'gpt-4o-mini' } = flags;
  if (flags.model !== undefined && url === undefined)
    throw new VetocacheError('INVALID_OPTIONS', '--model needs --upstream');
  const key = process.env.VETOCACHE_UPSTREAM_KEY;
  const upstream =
    url === undefined ? undefined : { url: parse(httpUrl, url, 'INVALID_OPTIONS', '--upstream'), model, key };
  const { evaluateAgents } = await import('../../evaluate/agents/evaluate.js');
  const { agentsReport } = await import('../../evaluate/agents/report.js');
  const evaluation = await evaluateAgents(settings, { seed, data, upstream }, progressOnStderr());
  await printReport(flags, evaluation, agentsReport(evaluation));
}
