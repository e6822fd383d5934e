// A Responses request may name an earlier answer by its id. The cache keys such a request as if it held that answer,
// and upstream gets it as it came.
import type { Entry } from '../core/entry.js';
import type { Answer } from '../core/request.js';
import type { Bypass } from '../protocols/protocol.js';
import { ownerOfRequest } from './caller.js';
import type { ProxyContext } from './context.js';
import type { Exchange } from './exchange.js';
import type { completionRequest, WireReading } from './parsing.js';
import type { KeyedRequest } from './repeats.js';
import type { Owner } from './seen-items.js';
import type { Upstream } from './upstreams.js';

const ownerOf = ({ query, upstream }: KeyedRequest): Owner => ({
  principal: query.request.principal,
  upstream: upstream.url,
});

/** Reads a request again, with the items that it refers to, if its caller has been sent them all. */
export async function readWithItems(
  { parser, seenItems, service, settings }: ProxyContext,
  { keyedHeaders }: Exchange,
  upstream: Upstream,
  job: Parameters<typeof completionRequest>[0],
  ids: readonly string[],
): Promise<WireReading | Bypass> {
  const principal = ownerOfRequest(keyedHeaders, upstream.principal, settings);
  const items = typeof principal === 'string' && (await seenItems.resolve({ principal, upstream: upstream.url }, ids));
  if (!items) {
    service.journal.splits.unknownReference();
    return { bypass: 'server_state' };
  }
  const parsed = await parser.run('completionRequest', { ...job, options: { ...job.options, items } });
  return 'reading' in parsed ? parsed.reading : { bypass: 'unsupported' };
}

export const noteItemsOfHit = ({ seenItems }: ProxyContext, keyed: KeyedRequest, entry: Entry): Promise<void> =>
  seenItems.note(ownerOf(keyed), entry);

/** The end of a reply waits for its answer, so the next turn finds the items wherever it arrives. */
export function noteItemsOfCall(context: ProxyContext, keyed: KeyedRequest, answer: Promise<Answer>): Promise<Answer> {
  const { seenItems, service, settings } = context;
  const { exactKey, request } = keyed.query;
  const noted = answer.then(async (made) => {
    const { payload, storable } = made;
    // Shadow mode stores an answer after it has been sent, and holds nobody up.
    const shadow = settings.mode === 'shadow';
    if (!payload || !storable || request.noStore || !(shadow || (await service.entries.idOf(exactKey)))) return made;
    const expiresAt = keyed.query.now + 1000 * keyed.query.ttl;
    const noting = seenItems.note(ownerOf(keyed), { exactKey, payload, expiresAt });
    if (!shadow) await noting;
    return made;
  });
  // The client hears of a failure through the reply, and may never get to this promise.
  noted.catch(() => {});
  return noted;
}
