import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { parseJsonOrUndefined } from '../core/json.js';
import { EmbeddingRows } from '../protocols/embedding-rows.js';
import { type Embedded, type Input, readRow, shareTokens, tokensUsed } from '../protocols/embeddings.js';
import type { Hold } from './intake.js';
import { BULK_CHUNK_BYTES, bulkTurn, inSlices } from './slices.js';
import type { UpstreamReply } from './upstream-reply.js';

/** Usage comes at one end of a response or the other. */
const USAGE_REACH_BYTES = 1024;
const USAGE = /"usage"\s*:\s*(\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\})/;

/** Upstream's reply to a request for embeddings. */
export interface Fetched {
  status: number;
  headers: IncomingHttpHeaders;
  /** As much as was read. */
  chunks: Buffer[];
  /** The rest, where the reply could not be held. Only one caller can read it. */
  unread?: Readable;
  /** Reads each input's share, where the reply has exactly one embedding for each. */
  parts?: (() => Embedded)[] | undefined;
}

async function partsOf(response: EmbeddingRows, inputs: readonly Input[]): Promise<Fetched['parts']> {
  const { model, usage, rows = [] } = response.read() ?? {};
  if (rows.length !== inputs.length) return undefined;
  const indexes = await inSlices(rows, async (row) => readRow(row())?.index);
  const byIndex = new Map(indexes.map((index, at) => [index, rows[at]]));
  if (!inputs.every((_, index) => byIndex.has(index))) return undefined;
  return shareTokens(tokensUsed(usage), inputs).map((tokens, index) => () => {
    const { embedding = [], others } = readRow(byIndex.get(index)?.()) ?? {};
    return { model, embedding, tokens, others };
  });
}

/** Reads the reply for as long as `hold` has room for it. */
export async function readFetched(reply: UpstreamReply, inputs: readonly Input[], hold: Hold): Promise<Fetched> {
  const { status, headers, body } = reply;
  const response = new EmbeddingRows();
  const { chunks } = response;
  for await (const chunk of body.iterator({ destroyOnReturn: false })) {
    if (chunk.length >= BULK_CHUNK_BYTES) await bulkTurn();
    response.add(chunk);
    if (!hold.take(chunk.length)) return { status, headers, chunks, unread: body };
  }
  return { status, headers, chunks, parts: status === 200 ? await partsOf(response, inputs) : undefined };
}

/** Passes a reply on unparsed, and then tells `onTokens` what it cost. */
export async function* counted(
  body: AsyncIterable<Buffer>,
  onTokens: (tokens: number) => void,
): AsyncGenerator<Buffer> {
  let [head, tail] = ['', ''];
  for await (const chunk of body) {
    head += chunk.toString('latin1', 0, USAGE_REACH_BYTES - head.length);
    tail = (tail + chunk.toString('latin1', Math.max(0, chunk.length - USAGE_REACH_BYTES))).slice(-USAGE_REACH_BYTES);
    yield chunk;
  }
  onTokens(tokensUsed(parseJsonOrUndefined((USAGE.exec(tail) ?? USAGE.exec(head))?.[1] ?? '')));
}
