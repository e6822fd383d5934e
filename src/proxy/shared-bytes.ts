/** Parsing more than this on the event loop would hold up other requests, so a worker does it. */
export const LARGE_BODY_BYTES = 256 * 1024;
/** What the event loop must hash and read of one request: its prompt and system prompt, or its inputs. */
export const MOST_CHARACTERS_KEYED = 2 * 2 ** 20;

/** Like `Buffer.concat`, but a large result lies in shared memory, so that it crosses threads without a copy. */
export function joinChunks(chunks: readonly Buffer[]): Buffer {
  const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  if (length <= LARGE_BODY_BYTES) return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, length);
  const joined = Buffer.from(new SharedArrayBuffer(length));
  let offset = 0;
  for (const chunk of chunks) offset += chunk.copy(joined, offset);
  return joined;
}
