import type { Readable, Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** The body as it was before `Content-Encoding` was applied; nothing if that encoding is unknown. */
export function decoded(body: Readable, header: string | string[] | undefined): Readable | undefined {
  const encoding = String(header || 'identity').toLowerCase();
  if (encoding === 'identity') return body;
  const decoder = DECODERS.get(encoding)?.();
  // Not `pipeline`, which would close the connection on bad data before the sender could be told.
  return decoder && body.on('error', (error) => decoder.destroy(error)).pipe(decoder);
}
