import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';

/** The file as UTF-8, without a byte order mark. Only its numbers matter, so a label in another encoding does no harm. */
export function textOf(path: string): Readable {
  return Readable.fromWeb(Readable.toWeb(createReadStream(path)).pipeThrough(new TextDecoderStream()));
}
