import { isObject, type JsonObject, parseJsonOrUndefined } from '../core/json.js';

const STRUCTURE = /["\\{}]/g;

const parse = (pieces: readonly Buffer[]): unknown => parseJsonOrUndefined(Buffer.concat(pieces).toString());

/**
 * An embeddings response, held as the bytes that came and parsed one row at a time. Parsed whole, a large one would
 * fill the heap and stall the event loop.
 */
export class EmbeddingRows {
  readonly chunks: Buffer[] = [];
  /** The bytes of each object that lies directly within the response, or within one of its lists. */
  readonly #objects: Buffer[][] = [];
  /** The rest, with each of those objects replaced by its number. */
  readonly #outline: Buffer[] = [];
  #depth = 0;
  #inString = false;
  /** Where in the next chunk to go on from: 1 if this one ended in a backslash. */
  #resumeAt = 0;

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    const text = chunk.toString('latin1');
    let start = 0;
    let next = this.#resumeAt;
    const cutAt = (end: number, pieces: Buffer[] | undefined): void => {
      pieces?.push(chunk.subarray(start, end));
      start = end;
    };
    for (const { 0: mark, index: at } of text.matchAll(STRUCTURE)) {
      if (at < next) continue;
      if (mark === '\\') next = at + 2;
      else if (mark === '"') this.#inString = !this.#inString;
      else if (this.#inString) continue;
      else if (mark === '{' && ++this.#depth === 2) {
        cutAt(at, this.#outline);
        this.#outline.push(Buffer.from(`[${this.#objects.push([]) - 1}]`));
      } else if (mark === '}' && this.#depth-- === 2) cutAt(at + 1, this.#objects.at(-1));
    }
    cutAt(chunk.length, this.#depth >= 2 ? this.#objects.at(-1) : this.#outline);
    this.#resumeAt = Math.max(0, next - chunk.length);
  }

  /** The finished response, with a function that reads each row. Nothing, if it is no JSON object with `data`. */
  read(): { model: unknown; usage: unknown; rows: (() => unknown)[] } | undefined {
    const outline = parse(this.#outline);
    if (!isObject(outline) || !Array.isArray(outline.data)) return undefined;
    const objectAt = (number: unknown): JsonObject | undefined =>
      Array.isArray(number) ? (parse(this.#objects[number[0]] ?? []) as JsonObject | undefined) : undefined;
    return {
      model: objectAt(outline.model) ?? outline.model,
      usage: objectAt(outline.usage),
      rows: outline.data.map((number) => () => objectAt(number)),
    };
  }
}
