/**
 * Prints what the verifier would be asked about each training pair, as JSON lines for train_verifier.py.
 *
 *   tsx scripts/gate/export-doubts.ts | python3 scripts/gate/train_verifier.py
 */
import { readFileSync } from 'node:fs';
import { packagePath } from '../../src/core/package-path.js';
import { partOf } from '../../src/evaluate/split.js';
import { Gate } from '../../src/gate/gate.js';
import { isCloseRewording, isLoneSwap } from '../../src/gate/verifier/closeness.js';
import { doubtsOf } from '../../src/gate/verifier/features.js';
import { areInstructions } from '../../src/gate/verifier/mood.js';
import { Relations } from '../../src/gate/verifier/relations.js';
import { isWithinRemit } from '../../src/gate/verifier/remit.js';
import { loadLexicon, loadWordVectors } from '../../src/models/lexicon.js';
import { Language } from '../../src/text/language.js';
import { read } from '../../src/text/read.js';

interface Row {
  a: string;
  b: string;
  label: 'reuse' | 'distinct';
  group?: string | number;
}

function rowsOf(...path: string[]): Row[] {
  const lines = readFileSync(packagePath(...path), 'utf8')
    .trim()
    .split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** A question's true rewordings also pair with each other, and with its changed ones. */
function derivedFrom(rows: Row[]): Row[] {
  return rows.flatMap((same, at) =>
    rows.flatMap((other, otherAt) => {
      const fresh = same.label === 'reuse' && (other.label === 'distinct' || otherAt > at);
      return fresh && same.group !== undefined && same.group === other.group ? [{ ...other, a: same.b }] : [];
    }),
  );
}

const tuning = (row: Row): boolean => partOf(row) === 'tune';
const sets = {
  'near-misses': rowsOf('data', 'pairs', 'near-misses.jsonl').filter(tuning),
  reworded: rowsOf('data', 'pairs', 'reworded.jsonl').filter(tuning),
  training: rowsOf('scripts', 'gate', 'training.jsonl'),
};
const { lexicon, thesaurus } = loadLexicon();
const language = new Language(lexicon, thesaurus, { synonyms: [], entities: [], opposites: [] });
const [gate, relations] = [new Gate(language), new Relations(language, loadWordVectors())];

for (const [name, rows] of Object.entries(sets)) {
  for (const [at, row] of [...rows, ...derivedFrom(rows)].entries()) {
    const comparison = gate.compare(read(row.a, language), read(row.b, language));
    const { serve, stage } = gate.screen(comparison);
    const asked = !serve && stage === 'alignment' && isWithinRemit(comparison, relations);
    const doubts = asked ? doubtsOf(comparison, relations) : [];
    const close = asked && isCloseRewording(comparison, relations);
    const set = at < rows.length ? name : 'derived';
    console.log(
      JSON.stringify({
        ...row,
        group: String(row.group ?? row.a),
        set,
        serve,
        close,
        instructions: areInstructions(comparison.matching),
        swap: isLoneSwap(comparison),
        doubts,
      }),
    );
  }
}
