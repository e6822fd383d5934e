import { z } from 'zod';
import type { Notify } from '../core/breaker.js';
import { packagePath } from '../core/package-path.js';
import { readRows } from './rows.js';
import { type Part, partOf } from './split.js';

const BUNDLED = ['near-misses.jsonl', 'reworded.jsonl'].map((name) => packagePath('data', 'pairs', name));

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const text = scalar.refine((value) => value.trim(), 'empty');
const means = { truthy: ['reuse', '1', 'true', 'yes'], falsy: ['distinct', '0', 'false', 'no'] };

const row = z.object({
  a: text,
  b: text,
  label: scalar
    // pandas writes a column of 0 and 1 as floats once it has held a gap.
    .transform((value) => value.trim().replace(/^([01])(?:[.,]0+)?(?:e\+?0+)?$/i, '$1'))
    .pipe(z.stringbool({ ...means, error: ({ input }) => `expected reuse or distinct, not "${input}"` })),
  family: scalar.optional(),
  // A spreadsheet may save 7 as 7.0, which must not move the group to the other half.
  group: scalar.transform((name) => (Number(name) ? String(Number(name)) : name)).optional(),
});

/** `a` is the stored question and `b` the one asked later. */
export interface Pair {
  a: string;
  b: string;
  /** Whether one answer serves both. */
  reuse: boolean;
  family: string | undefined;
  part: Part;
}

export interface PairSet {
  pairs: Pair[];
  bundled: boolean;
  /** Rows left out because they repeat a pair, which would narrow the intervals without adding evidence. */
  repeats: number;
}

function pairOf({ a, b, label, family, group }: z.output<typeof row>): Pair {
  return { a, b, reuse: label, family, part: partOf({ a, group }) };
}

/** Reads the files, or else the bundled pairs. A pair that is labelled both ways counts as distinct. */
export async function loadPairs(files: readonly string[] = BUNDLED, notify?: Notify): Promise<PairSet> {
  const bundled = files === BUNDLED;
  const read = (file: string): Promise<Pair[]> =>
    readRows(file, ['a', 'b', 'label'], row, pairOf, bundled ? undefined : notify);
  const rows = (await Promise.all(files.map(read))).flat();
  const unique = new Map<string, Pair>();
  for (const pair of rows) {
    const texts = JSON.stringify([pair.a, pair.b]);
    if (unique.get(texts)?.reuse !== false) unique.set(texts, pair);
  }
  return { pairs: [...unique.values()], bundled, repeats: rows.length - unique.size };
}
