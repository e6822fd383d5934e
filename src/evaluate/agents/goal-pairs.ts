import { z } from 'zod';
import type { Effect } from '../../core/agent-options.js';
import type { Settings } from '../../core/options.js';
import { packagePath } from '../../core/package-path.js';
import { wrapAgent } from '../../library/wrap-agent.js';
import { readRows } from '../rows.js';
import { type Rate, rateOf } from '../statistics.js';
import { withService } from './service.js';

const goalPair = z.object({ kind: z.enum(['opposite', 'swapped', 'paraphrase']), a: z.string(), b: z.string() });

export type GoalPair = z.output<typeof goalPair>;

/** How often one goal's recording was replayed for the other, in either direction. */
export interface PairResult {
  kind: GoalPair['kind'];
  effect: Effect;
  replayed: Rate;
}

/** Commands are also tried as if declared to be reads, so that the gate alone stands between them. */
const TRIALS: [GoalPair['kind'], Effect][] = [
  ['opposite', 'replay_safe_write'],
  ['opposite', 'read'],
  ['swapped', 'read'],
  ['paraphrase', 'read'],
];

export function loadGoalPairs(): Promise<GoalPair[]> {
  return readRows(packagePath('data', 'agents', 'goals.jsonl'), ['kind', 'a', 'b'], goalPair, (pair) => pair);
}

export function tryGoalPairs(settings: Settings, pairs: readonly GoalPair[]): Promise<PairResult[]> {
  return withService(settings, async ({ agents, tally }) => {
    const results: PairResult[] = [];
    for (const [kind, effect] of TRIALS) {
      // The step has no arguments, which would give the cache more to tell the goals apart by.
      const tools = { act: { effect, run: () => 'done' } };
      const agent = wrapAgent(agents.trajectories, tally, {
        name: effect,
        tools,
        run: (_goal, { act }) => act(),
      });
      const outcomes: string[] = [];
      for (const { a, b } of pairs.filter((pair) => pair.kind === kind)) {
        for (const [first, second] of [
          [a, b],
          [b, a],
        ] as const) {
          const caller = { principal: `${kind} ${effect} ${outcomes.length}`, user: 'one user' };
          await agent({ ...caller, goal: first });
          outcomes.push((await agent({ ...caller, goal: second })).outcome);
        }
      }
      results.push({ kind, effect, replayed: rateOf(outcomes, (outcome) => outcome === 'L1') });
    }
    return results;
  });
}
