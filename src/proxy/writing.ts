import type { ServerResponse } from 'node:http';
import { BULK_CHUNK_BYTES, bulkTurn } from './slices.js';

/** A client that takes nothing for this long is dropped, so that it does not hold a reply for ever. */
export const STALL_MS = 60_000;
/** A larger body goes out in pieces, each with its own time limit, so that a slow reader is told from a stalled one. */
const PIECE_BYTES = 64 * 1024;

/** Resolves on the event, or when the client has gone or been dropped. */
function until(response: ServerResponse, event: 'drain' | 'finish'): Promise<void> {
  return new Promise((resolve) => {
    const stalled = setTimeout(() => response.destroy(), STALL_MS);
    const done = (): void => {
      clearTimeout(stalled);
      response.off(event, done).off('close', done);
      resolve();
    };
    response.on(event, done).on('close', done);
  });
}

/** Resolves when the client is ready for more, or has gone. */
export async function write(response: ServerResponse, chunk: string | Buffer): Promise<void> {
  const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
  for (let start = 0; start < bytes.length && !response.destroyed; start += PIECE_BYTES) {
    if (!response.write(bytes.subarray(start, start + PIECE_BYTES))) await until(response, 'drain');
  }
}

export function end(response: ServerResponse, rest: string | Buffer = ''): void {
  if (rest.length > PIECE_BYTES) {
    void write(response, rest).then(() => end(response));
    return;
  }
  response.end(rest);
  if (response.writableLength > 0 && !response.destroyed) void until(response, 'finish');
}

/** Sends a body on as it comes. When either side breaks off, so does the other, and nobody is left to tell. */
export async function writeAll(response: ServerResponse, body: AsyncIterable<Buffer>): Promise<void> {
  try {
    for await (const chunk of body) {
      if (chunk.length >= BULK_CHUNK_BYTES) await bulkTurn();
      await write(response, chunk);
      if (response.destroyed) return;
    }
    end(response);
  } catch {
    response.destroy();
  }
}
