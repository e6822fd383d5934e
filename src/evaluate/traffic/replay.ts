import type { Policy } from '../../cache/policy.js';
import { clock } from '../../core/clock.js';
import type { Candidate, Entry } from '../../core/entry.js';
import { VetocacheError } from '../../core/errors.js';
import { digest } from '../../core/keys.js';
import type { Reason } from '../../core/reasons.js';
import type { Answer } from '../../core/request.js';
import { GATED } from '../../policies/answers.js';
import type { Service } from '../../service.js';
import type { Lab, Setup } from '../lab.js';
import type { Sent } from './traffic.js';

/** The log's clock runs ahead of the real one, so that nothing expires because the replay itself takes time. */
const HEAD_START_MS = 7 * 86_400_000;
/** As often as a running cache deletes what has expired. */
const PURGE_EVERY_MS = 60_000;

export interface Replayed {
  sent: Sent;
  reason: Reason;
  /** The text that was embedded for this request, if any was. */
  embedded: string | undefined;
  /** The earlier requests whose entries similarity nominated to the gate, best first. */
  nominated: Sent[];
  hit?: { source: Sent; similarity: number };
}

export interface ReplayOptions extends Setup {
  /** Deals the requests in turn to this many caches that share nothing. */
  shards?: number;
  /** Sees each cache when its last request has been answered. */
  atEnd?(service: Service): Promise<void>;
}

/** The policy as it is, but that `observe` learns what it had to choose from. */
function observing(policy: Policy, observe: (candidates: readonly Candidate[]) => void): Policy {
  const select: Policy['select'] = (query, candidates) => {
    observe(candidates);
    return policy.select(query, candidates);
  };
  return new Proxy(policy, {
    get(target, name) {
      const member = name === 'select' ? select : Reflect.get(target, name);
      return typeof member === 'function' ? member.bind(target) : member;
    },
  });
}

/** An answer is the position of the request that it was made for, which is how a hit is traced to its source. */
async function send(service: Service, requests: readonly Sent[], position: number, time: number): Promise<Replayed> {
  const sent = requests[position] as Sent;
  if (sent.bypass) return { sent, reason: sent.bypass, embedded: undefined, nominated: [] };
  const sourceOf = (entry: Entry): Sent => requests[Number(entry.payload)] as Sent;
  const readStored = (payload: string): Omit<Answer, 'payload'> => {
    const { label } = requests[Number(payload)] as Sent;
    // Requests with one key get one answer, which is what consensus goes by.
    return { storable: true, content: '', texts: [label ? `"${digest(`${label.key} ${label.revision}`)}"` : payload] };
  };
  const query = service.query({ ...sent.request, format: sent.request.format && {}, readStored, time });
  let nominated: Sent[] = [];
  const policy = observing(service.answers, (candidates) => {
    nominated = candidates.slice(0, GATED).map(({ entry }) => sourceOf(entry));
  });
  const answer = Promise.resolve({ ...readStored(String(position)), payload: String(position), usage: sent.usage });
  const resolution = await service.cache.resolve(query, policy, () => ({ live: undefined, answer }));
  const { reason } = resolution;
  const embedded = query.vector && query.question;
  if (reason === 'overloaded' || reason === 'internal_error')
    throw new VetocacheError('SEARCH_FAILED', 'a lookup failed, so the figures would be wrong');
  if (resolution.status === 'HIT') {
    const hit = { source: sourceOf(resolution.entry), similarity: resolution.similarity };
    return { sent, reason, embedded, nominated, hit };
  }
  await resolution.answer;
  return { sent, reason, embedded, nominated };
}

/** Sends the requests one after another through an empty cache, on the clock of their log. */
export async function replay(
  lab: Lab,
  requests: readonly Sent[],
  task: string,
  options: ReplayOptions,
): Promise<Replayed[]> {
  const { shards = 1, atEnd, ...setup } = options;
  const outcomes: Replayed[] = [];
  const start = clock.now() + HEAD_START_MS;
  let done = 0;
  // Since shards share nothing, one after the other gives what side by side would.
  for (let shard = 0; shard < shards; shard++) {
    await lab.run(setup, async (service) => {
      let purgedAt = start;
      for (let position = shard; position < requests.length; position += shards) {
        const time = start + Math.round(1000 * (requests[position] as Sent).seconds);
        if (time - purgedAt >= PURGE_EVERY_MS) {
          await service.entries.invalidate({ expiredBy: time });
          purgedAt = time;
        }
        outcomes[position] = await send(service, requests, position, time);
        lab.progress(task, ++done, requests.length);
      }
      await atEnd?.(service);
    });
  }
  return outcomes;
}
