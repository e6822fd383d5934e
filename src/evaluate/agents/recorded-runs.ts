import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { JsonObject } from '../../core/json.js';
import type { Settings } from '../../core/options.js';
import { type AgentRun, type AgentTool, wrapAgent } from '../../library/wrap-agent.js';
import { sameCall } from '../../policies/trajectories/step.js';
import type { Service } from '../../service.js';
import { readRows } from '../rows.js';
import { count, type Rate, rateOf, sum } from '../statistics.js';
import { withService } from './service.js';

const READS = /^(?:get|search|list)_|^(?:calculate|think)$/;

const call = z.object({ function: z.object({ name: z.string(), arguments: z.string() }) });
const message = z.object({ role: z.string(), content: z.string().nullish(), tool_calls: z.array(call).nullish() });
const row = z.object({ task_id: z.number(), messages: z.array(message) });

/** One of tau-bench's airline conversations. Its goal is what the customer said first. */
export interface RecordedRun {
  customer: string;
  goal: string;
  steps: { tool: string; args: JsonObject; result: unknown }[];
}

export interface RunsResult {
  L1: Rate;
  L2: Rate;
  miss: Rate;
  /** L1 replays whose calls are not those that the model went on to make in that run. */
  unlikeL1: number;
  /** Under L2. */
  stepsServed: number;
  servedAfterDivergence: number;
  wrongResults: number;
  externalWritesReplayed: number;
}

export function loadRecordedRuns(path: string): Promise<RecordedRun[]> {
  return readRows(path, Object.keys(row.shape), row, ({ task_id, messages }) => {
    const results = messages.filter(({ role }) => role === 'tool');
    const calls = messages.flatMap(({ tool_calls }) => tool_calls ?? []).map((made) => made.function);
    return {
      customer: String(task_id),
      goal: messages.find(({ role }) => role === 'user')?.content ?? '',
      steps: calls.map((made, at) => ({
        tool: made.name,
        args: JSON.parse(made.arguments),
        result: results[at]?.content,
      })),
    };
  });
}

/** A booking may change the customer's record, a reservation and the seats on offer. */
function resourcesOf(tool: string, { reservation_id: reservation }: JsonObject): string[] {
  if (tool === 'get_user_details') return ['customer'];
  if (tool === 'get_reservation_details') return [`reservation ${reservation}`];
  if (tool.startsWith('search_')) return ['flights'];
  if (READS.test(tool) || tool.startsWith('transfer_')) return [tool];
  return ['customer', 'flights', `reservation ${reservation}`];
}

function rerun({ agents, tally }: Service, toolNames: readonly string[], run: RecordedRun): Promise<AgentRun<null>> {
  let current: unknown;
  const toolFor = (name: string): AgentTool<JsonObject> => ({
    effect: READS.test(name) ? 'read' : 'external_write',
    resources: (args) => resourcesOf(name, args),
    run: () => current,
  });
  const agent = wrapAgent(agents.trajectories, tally, {
    name: 'airline',
    tools: Object.fromEntries(toolNames.map((name) => [name, toolFor(name)])),
    async run(_goal, tools) {
      for (const { tool, args, result } of run.steps) {
        current = result;
        await tools[tool]?.(args);
      }
      return null;
    },
  });
  // Each task has a database of its own.
  return agent({ principal: 'airline', namespace: run.customer, user: run.customer, goal: run.goal });
}

/** The agent makes the calls that the model made, and each tool gives what it gave then. */
export function replayRecordedRuns(settings: Settings, runs: readonly RecordedRun[]): Promise<RunsResult> {
  const toolNames = [...new Set(runs.flatMap(({ steps }) => steps.map(({ tool }) => tool)))];
  return withService(settings, async (service) => {
    const replays: (AgentRun<null> & { truth: RecordedRun['steps'] })[] = [];
    for (const run of runs) replays.push({ ...(await rerun(service, toolNames, run)), truth: run.steps });
    const share = (wanted: string): Rate => rateOf(replays, ({ outcome }) => outcome === wanted);
    const served = replays
      .filter(({ outcome }) => outcome === 'L2')
      .flatMap(({ steps, truth }) =>
        steps.flatMap(({ replayed, result }, at) => {
          const late = steps.slice(0, at).some((earlier) => !earlier.replayed);
          return replayed ? { late, wrong: !isDeepStrictEqual(result, truth[at]?.result) } : [];
        }),
      );
    const isAlike = ({ steps, truth }: (typeof replays)[number]): boolean =>
      steps.length === truth.length && truth.every((step, at) => steps[at] && sameCall(steps[at], step));
    return {
      L1: share('L1'),
      L2: share('L2'),
      miss: share('miss'),
      unlikeL1: count(replays, (replay) => replay.outcome === 'L1' && !isAlike(replay)),
      stepsServed: served.length,
      servedAfterDivergence: count(served, ({ late }) => late),
      wrongResults: count(served, ({ wrong }) => wrong),
      externalWritesReplayed: sum(
        replays.map(({ steps }) => count(steps, (step) => step.replayed && step.effect !== 'read')),
      ),
    };
  });
}
