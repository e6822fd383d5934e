import { Random } from '../../../src/evaluate/random.js';
import { rounded } from '../../../src/evaluate/report/format.js';
import { median } from '../../../src/evaluate/statistics.js';
import { QUESTIONS } from '../../proxy/workload.js';
import type { Check, Scenario } from '../scenario.js';
import { NO_STORE, type Reply } from '../tenant.js';

const CHARACTERS = 30_000;
const SIMILAR_ENTRIES = 10;
const CHANGED_EVERY = 20;
const MOST_TIMES_SLOWER = 20;

/** Without a question a text is taken for verbatim, and so never reaches the gate. */
const OPENING = 'What is the usual cause of a problem like the one below, and how is it best avoided?\n';

const HANZI = [
  ...'的一是在不了有和人这中大为上个国我以要他时来用们生到作地于出就分对成会可主发年动同工也能下过子说产种面而方后多定行学法所民得经',
];
const WORDS = 'order user cart price stock queue token batch route index shard lease'.split(' ');

const LINES: Record<string, (random: Random) => string> = {
  Chinese: (random) => `${Array.from({ length: 40 }, () => random.pick(HANZI)).join('')}。`,
  logs: (random) =>
    `WARN [${random.pick(WORDS)}] ${random.pick(WORDS)} ${random.pick(WORDS)} failed with status ${400 + random.below(200)}`,
  code: (random) =>
    `const ${random.pick(WORDS)} = load(${random.pick(WORDS)}.${random.pick(WORDS)}) ?? ${random.pick(WORDS)};`,
};

/** Versions of a text differ in lines all through it, but for the first few, so that they embed alike. */
function longText(line: (random: Random) => string, version: number): string {
  const [common, own] = [new Random(0), new Random(version + 1)];
  let text = OPENING;
  for (let at = 1; text.length < CHARACTERS; at++) text += `${line(at % CHANGED_EVERY === 0 ? own : common)}\n`;
  return text.slice(0, CHARACTERS);
}

export const longTexts: Scenario = {
  title: 'Misses of 30,000 characters, each with 10 similar entries',
  unit: 'misses of each kind',
  count: 10,
  // The whole text is compared, as it is whenever no question can be found in it.
  options: () => ({ questionExtraction: false }),
  async run({ busy }, count) {
    const ordinary = QUESTIONS.map(({ stored }) => stored);
    for (const question of ordinary.splice(0, SIMILAR_ENTRIES)) await busy.ask(question);
    const checks: Check[] = [];
    for (const [kind, line] of Object.entries(LINES)) {
      for (let version = 0; version < SIMILAR_ENTRIES; version++) await busy.ask(longText(line, version));
      const [long, short]: [Reply[], Reply[]] = [[], []];
      for (let turn = 0; turn < count; turn++) {
        long.push(await busy.ask(longText(line, SIMILAR_ENTRIES + turn), NO_STORE));
        short.push(await busy.ask(ordinary.shift() as string, NO_STORE));
      }
      const [longMs, shortMs] = [median(long, ({ ms }) => ms), median(short, ({ ms }) => ms)];
      const results = [...new Set(long.map(({ result }) => result))];
      const figures = `${rounded(longMs / shortMs)}× (${rounded(longMs)} ms; ${results.join(', ')})`;
      checks.push([
        `${kind} takes at most ${MOST_TIMES_SLOWER}× an ordinary miss: ${figures}`,
        longMs <= MOST_TIMES_SLOWER * shortMs && results.every((result) => result.startsWith('MISS')),
      ]);
    }
    return () => checks;
  },
};
