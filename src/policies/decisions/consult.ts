import type { Call } from '../../cache/decision.js';
import type { Policy } from '../../cache/policy.js';
import type { Query } from '../../cache/query.js';
import type { Usage } from '../../core/entry.js';
import { NO_ANSWER } from '../../core/request.js';
import { DecisionPolicy } from './decision-policy.js';
import type { Guide } from './guide.js';

/** Counts a call that is made and thrown away, of which no observer hears. */
interface Tally {
  calledUpstream(): void;
  spent(usage: Usage | undefined): void;
}

/** Calls the model after a miss. Where the lookup found a guide, the shorter request is tried before the full one. */
export function consult<Live>(
  { query, policy, tally, signal }: { query: Query; policy: Policy; tally: Tally; signal: AbortSignal },
  start: (guide?: Guide) => Call<Promise<Live>>,
): Call<Promise<Live>> {
  if (!(policy instanceof DecisionPolicy) || !policy.guide) return start();
  const guided = start(policy.guide);
  const chosen = guided.answer
    .catch(() => NO_ANSWER)
    .then((answer): Call<Promise<Live>> => {
      // It is kept for an exact repeat, but out of the index, so that it never votes.
      if (policy.fitsGuide(query, answer))
        return { ...guided, answer: Promise.resolve({ ...answer, exactOnly: true }) };
      signal.throwIfAborted();
      tally.spent(answer.usage);
      tally.calledUpstream();
      return start();
    });
  const live = chosen.then((call) => call.live);
  // A failure shows in `answer`, which always has a reader.
  live.catch(() => {});
  return { live, answer: chosen.then((call) => call.answer) };
}
