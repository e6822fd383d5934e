// How often the local comparison of answers errs: npx tsx bench/audit/comparator.ts
// Each model-labelled row of answers.jsonl has a cached exchange, a rewording that the cached answer would serve, and
// a near miss that it would not. The comparison's rules were adjusted on the `tune` half alone.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareProse, type Exchange } from '../../src/audit/prose.js';
import { cacheOptions } from '../../src/core/options.js';
import { type Cell, table } from '../../src/evaluate/report/model.js';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { partOf } from '../../src/evaluate/split.js';
import { rateOf } from '../../src/evaluate/statistics.js';
import { Gate } from '../../src/gate/gate.js';

type Row = { group: string } & Record<'cached' | 'same' | 'different', Exchange>;

const AGREEMENTS = ['same', 'unsure', 'different'] as const;

const lines = readFileSync(join(import.meta.dirname, 'answers.jsonl'), 'utf8')
  .trim()
  .split('\n');
const rows = lines.map((line): Row => JSON.parse(line));
const gate = new Gate(cacheOptions.parse({}));
const cases: Record<string, (row: Row) => Exchange> = {
  'a right hit': ({ same }) => same,
  'a wrong hit': ({ different }) => different,
  // What gets past the gate has no difference that the gate can see.
  'a wrong hit, by the answers alone': ({ cached, different }) => ({ ...different, question: cached.question }),
};

const results: Cell[][] = [];
for (const part of ['held-out', 'tune']) {
  for (const [name, freshOf] of Object.entries(cases)) {
    const chosen = rows.filter((row) => partOf(row) === part);
    const found = await Promise.all(chosen.map((row) => compareProse(gate, row.cached, freshOf(row), async () => {})));
    results.push([part, name, ...AGREEMENTS.map((each) => rateOf(found, ({ agreement }) => agreement === each))]);
  }
}
const columns = ['Part', 'Truth', ...AGREEMENTS.map((agreement) => `Found ${agreement}`)];
process.stdout.write(renderTerminal({ title: 'The local comparison of answers', blocks: [table(columns, results)] }));
