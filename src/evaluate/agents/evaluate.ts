import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { systemExcerpt } from '../../cache/kind-models.js';
import type { ReplayOptions } from '../../core/agent-options.js';
import { VetocacheError } from '../../core/errors.js';
import type { Settings } from '../../core/options.js';
import { splitPrompt } from '../../text/question.js';
import { loadIntentSets } from '../intent-sets.js';
import type { Progress } from '../progress.js';
import { count, type Rate } from '../statistics.js';
import { embedOnce } from '../vectors.js';
import type { Workload } from './conversation.js';
import { generateScripts } from './generator.js';
import { loadGoalPairs, type PairResult, tryGoalPairs } from './goal-pairs.js';
import { functionCallWorkload, intentWorkload, labelNoiseOf } from './real-requests.js';
import { loadRecordedRuns, type RecordedRun, type RunsResult, replayRecordedRuns } from './recorded-runs.js';
import { replay } from './replay.js';
import { type Score, score, type Trial } from './score.js';
import { type RealUpstream, tradingWorkload } from './trading.js';

const MOST_MISTAKES_KEPT = 20;
const FUNCTION_CALL_SETS = ['bfcl-live-simple', 'bfcl-live-multiple'];
const RECORDED_RUNS = 'tau-airline-trajectories';

const CONTENDERS: Record<string, ReplayOptions> = {
  'filters only': { rule: 'decyra', topK: 1 },
  unanimous: { rule: 'decyra' },
  tiered: { rule: 'decyra', confidentScore: 0.93, maxScoreGap: 0.08, minScore: 0.82 },
  'tiered-tight': { rule: 'decyra', confidentScore: 0.96, maxScoreGap: 0.06, minScore: 0.85 },
  default: {},
};

export interface AgentInputs {
  seed: number;
  roundLength?: number;
  /** Without it, the model is a scripted oracle. */
  upstream?: RealUpstream | undefined;
  /** A folder with public data in `requests/` and `tools/`. */
  data?: string | undefined;
}

export interface RuleResult {
  rule: string;
  all: Score;
  exact: Score;
  nonExact: Score;
  /** Of the requests that are no exact repeat. */
  byCategory: Record<string, Score>;
  byRound: Record<string, Score>;
  externalWritesReplayed: number;
  guidedCalls: number;
  mistakes: Pick<Trial, 'prompt' | 'replayed'>[];
}

export interface Comparison {
  name: string;
  conversations: number;
  decisions: number;
  rules: RuleResult[];
}

export interface AgentEvaluation {
  embedder: string;
  seed: number;
  /** Null for the scripted oracle. */
  model: string | null;
  trading: Comparison;
  real: (Comparison & { labelNoise: Rate })[];
  goalPairs: PairResult[];
  recordedRuns: RunsResult | null;
}

function summarise(rule: string, trials: readonly Trial[]): RuleResult {
  const nonExact = trials.filter(({ exact }) => !exact);
  const by = (field: 'category' | 'round'): Record<string, Score> => {
    const groups = [...new Set(nonExact.map((trial) => trial[field]))];
    return Object.fromEntries(
      groups.map((group) => [group, score(nonExact.filter((trial) => trial[field] === group))]),
    );
  };
  const mistakes = nonExact.filter(({ right }) => !right).slice(0, MOST_MISTAKES_KEPT);
  return {
    rule,
    all: score(trials),
    exact: score(trials.filter(({ exact }) => exact)),
    nonExact: score(nonExact),
    byCategory: by('category'),
    byRound: by('round'),
    externalWritesReplayed: count(trials, ({ wrote }) => wrote),
    guidedCalls: count(trials, ({ reason }) => reason === 'guided'),
    mistakes: mistakes.map(({ prompt, replayed }) => ({ prompt, replayed })),
  };
}

async function compare(settings: Settings, workload: Workload, progress: Progress): Promise<Comparison> {
  const { name, conversations, model } = workload;
  const contenders = { ...CONTENDERS, ...(model && { 'default, guided': { guided: true } }) };
  const rules: RuleResult[] = [];
  for (const [rule, options] of Object.entries(contenders)) {
    const report = (done: number): void => progress(`Replaying ${name}: ${rule}`, done, conversations.length);
    rules.push(summarise(rule, await replay(settings, workload, options, report)));
  }
  return {
    name,
    conversations: conversations.length,
    decisions: conversations.flatMap(({ turns }) => turns).length,
    rules,
  };
}

async function loadPublicData(folder: string): Promise<{ workloads: Workload[]; runs: RecordedRun[] }> {
  const requests = join(folder, 'requests');
  const pathOf = (name: string): string => join(folder, 'tools', `${name}.jsonl`);
  const workloads = existsSync(requests) ? (await loadIntentSets(requests)).map(intentWorkload) : [];
  for (const name of FUNCTION_CALL_SETS)
    if (existsSync(pathOf(name))) workloads.push(await functionCallWorkload(name, pathOf(name)));
  const runs = existsSync(pathOf(RECORDED_RUNS)) ? await loadRecordedRuns(pathOf(RECORDED_RUNS)) : [];
  if (workloads.length + runs.length === 0) {
    const wanted = [...FUNCTION_CALL_SETS, RECORDED_RUNS].map((name) => `tools/${name}.jsonl`).join(', ');
    throw new VetocacheError('INVALID_FILE', `${folder} holds none of requests/*.jsonl, ${wanted}`);
  }
  return { workloads, runs };
}

export async function evaluateAgents(
  given: Settings,
  { seed, roundLength, upstream, data }: AgentInputs,
  progress: Progress,
): Promise<AgentEvaluation> {
  const { workloads, runs } = data === undefined ? { workloads: [], runs: [] } : await loadPublicData(data);
  const pairs = await loadGoalPairs();
  const trading = await tradingWorkload(await generateScripts(seed, roundLength), upstream, progress);
  const conversations = [trading, ...workloads].flatMap((workload) => workload.conversations);
  const prompts = [
    ...conversations.map(({ prompt }) => prompt),
    ...pairs.flatMap(({ a, b }) => [a, b]),
    ...runs.map(({ goal }) => goal),
  ];
  const questions = prompts.map((prompt) => splitPrompt(prompt, given.questionExtraction).question);
  const settings = {
    ...given,
    embedder: await embedOnce(given, [...questions, ...conversations.map(systemExcerpt)], progress),
  };

  const real: AgentEvaluation['real'] = [];
  for (const workload of workloads)
    real.push({ ...(await compare(settings, workload, progress)), labelNoise: labelNoiseOf(workload) });
  return {
    embedder: typeof given.embedder === 'string' ? given.embedder : given.embedder.id,
    seed,
    model: upstream?.model ?? null,
    trading: await compare(settings, trading, progress),
    real,
    goalPairs: await tryGoalPairs(settings, pairs),
    recordedRuns: runs.length > 0 ? await replayRecordedRuns(settings, runs) : null,
  };
}
