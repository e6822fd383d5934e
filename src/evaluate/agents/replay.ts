import type { ReplayOptions } from '../../core/agent-options.js';
import type { Settings } from '../../core/options.js';
import { type AskModel, Decider } from '../../library/decisions.js';
import { type Conversation, estimateTokens, type Turn, type Workload } from './conversation.js';
import { actionOf, type Trial } from './score.js';
import { withService } from './service.js';

type Replayed = Omit<Trial, 'prompt' | 'category' | 'round' | 'exact' | 'available'>;

async function tryTurn(
  decider: Decider,
  { model, effects }: Workload,
  conversation: Conversation,
  turn: Turn,
): Promise<Replayed> {
  const { prompt, tools, system, context } = conversation;
  let spentTokens = 0;
  const ask: AskModel<string> = async (_signal, guide) => {
    const { calls, answer, tokens } = guide && model ? await model(prompt, turn.steps, guide) : turn;
    spentTokens += tokens;
    return { calls, output: answer };
  };
  const request = { principal: 'evaluation', prompt, tools, system, context, steps: turn.steps };
  const { status, reason, value } = await decider.decide(request, ask);
  const replayed = actionOf({ calls: value.calls, answer: value.output });
  const right = replayed === actionOf(turn);
  // The model must be asked after all, with the wrong call and a result of like size in its context.
  if (!right) spentTokens += turn.tokens + 2 * estimateTokens(value.calls);
  // A guided call that went wrong is the cache's doing too.
  const fromCache = status === 'HIT' || status === 'COALESCED' || !right;
  const served = value.calls.length > 0 ? 'calls' : 'answer';
  const wrote = fromCache && value.calls.some(({ tool }) => effects[tool] === 'external_write');
  return {
    served: fromCache ? served : 'nothing',
    right,
    replayed,
    reason,
    wrote,
    baselineTokens: turn.tokens,
    spentTokens,
  };
}

/** Plays a workload through an empty cache. After a wrong replay, the conversation goes on as the model had it. */
export async function replay(
  settings: Settings,
  workload: Workload,
  options: ReplayOptions,
  done: (count: number) => void,
): Promise<Trial[]> {
  const seen = new Set<string>();
  const seenBefore = (...parts: unknown[]): boolean => seen.size === seen.add(JSON.stringify(parts)).size;
  const settingNumbers = new Map<string, number>();
  const trials: Trial[] = [];
  await withService({ ...settings, tools: workload.effects, replay: options }, async (service) => {
    const decider = new Decider(service);
    for (const [at, conversation] of workload.conversations.entries()) {
      const { prompt, category, round, turns, tools, context } = conversation;
      const setting = JSON.stringify([tools, context]);
      if (!settingNumbers.has(setting)) settingNumbers.set(setting, at);
      for (const turn of turns) {
        const place = [settingNumbers.get(setting), turn.steps];
        const reads = turn.calls.length > 0 && turn.calls.every(({ tool }) => workload.effects[tool] === 'read');
        const facts = {
          exact: seenBefore('asked', place, prompt),
          available: seenBefore('made', place, actionOf(turn)) && reads,
        };
        trials.push({ prompt, category, round, ...facts, ...(await tryTurn(decider, workload, conversation, turn)) });
      }
      done(at + 1);
    }
  });
  return trials;
}
