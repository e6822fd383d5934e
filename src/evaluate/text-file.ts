import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { messageOf, VetocacheError } from '../core/errors.js';

const LINE_END = /\r*\n|\r/;

function explain(path: string, cause: unknown): VetocacheError {
  const message =
    (cause as { code?: string }).code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
      ? `${path} is not UTF-8 text; save it as UTF-8 ("CSV UTF-8" in a spreadsheet)`
      : `cannot read ${path}: ${cause instanceof RangeError ? 'it has over 512 MB in one line or document; write one record on each line' : messageOf(cause)}`;
  return new VetocacheError('INVALID_FILE', message, { cause });
}

const open = (path: string): AsyncIterable<Buffer> => (path === '-' ? process.stdin : createReadStream(path));

async function* bytesAsTextOf(path: string): AsyncGenerator<string> {
  for await (const bytes of open(path)) yield bytes.toString('latin1');
}

async function* piecesOf(path: string, fatal = true): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal });
  for await (const bytes of open(path)) yield decoder.decode(bytes, { stream: true });
  yield decoder.decode();
}

/** The whole of a UTF-8 file. Throws `INVALID_FILE`. */
export async function readText(path: string): Promise<string> {
  let text = '';
  try {
    for await (const piece of piecesOf(path)) text += piece;
  } catch (cause) {
    throw explain(path, cause);
  }
  return text;
}

/** The lines of a UTF-8 file of any size, read once from start to end, so a pipe will do, or `-`. Throws `INVALID_FILE`. */
export function readLines(path: string, { fatal = true } = {}): AsyncGenerator<string> {
  return linesIn(piecesOf(path, fatal), path);
}

/** The same, but a line that is not UTF-8 comes as `undefined`, and the rest are still read. */
export async function* readLinesApart(path: string): AsyncGenerator<string | undefined> {
  const decoder = new TextDecoder();
  for await (const line of linesIn(bytesAsTextOf(path), path)) {
    const bytes = Buffer.from(line, 'latin1');
    yield isUtf8(bytes) ? decoder.decode(bytes) : undefined;
  }
}

async function* linesIn(pieces: AsyncIterable<string>, path: string): AsyncGenerator<string> {
  let [unfinished, heldBack] = ['', ''];
  try {
    for await (const piece of pieces) {
      const text = heldBack + piece;
      // The next piece may begin with the rest of this line end.
      let end = text.length;
      while (text[end - 1] === '\r') end--;
      heldBack = text.slice(end);
      const lines = text.slice(0, end).split(LINE_END);
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() as string;
      yield* lines;
    }
  } catch (cause) {
    throw explain(path, cause);
  }
  yield unfinished;
}
