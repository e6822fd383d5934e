import { readFileSync } from 'node:fs';
import { Bench } from 'tinybench';
import { cacheOptions } from '../../src/core/options.js';
import { packagePath } from '../../src/core/package-path.js';
import { ThreadBudget } from '../../src/core/thread-budget.js';
import { Gate } from '../../src/gate/gate.js';
import { openEmbedder } from '../../src/models/open-embedder.js';
import { ShippedVerifier } from '../../src/models/verifier.js';

const PROMPT_KILOBYTES = [1, 10, 100];
const options = cacheOptions.parse({});
const lines = readFileSync(packagePath('data', 'pairs', 'reworded.jsonl'), 'utf8').trim();
const pairs: { a: string; b: string }[] = lines.split('\n').map((line) => JSON.parse(line));

const embedder = await openEmbedder(options, 1);
const verifier = new ShippedVerifier({
  threads: 1,
  budget: new ThreadBudget(1),
  deadlineMs: 10_000,
  notify: console.error,
});
const loading = performance.now();
await verifier.start();
console.log(`Loading the verifier: ${(performance.now() - loading).toFixed(0)} ms`);
const [whole, rulesAlone] = [new Gate(options, verifier), new Gate(options)];

let calls = 0;

/** Both texts are read afresh, and a new principal has no remembered verdict. */
async function chooseAfresh(gate: Gate, a: string, b: string): Promise<void> {
  gate.forget();
  const choice = await gate.choose(a, [b], String(calls++));
  if ('reason' in choice && choice.reason === 'verifier_unavailable') throw new Error(choice.reason);
}

const bench = new Bench({ time: 1000, warmupTime: 500, iterations: 20, warmupIterations: 2 });

function addOverPairs(name: string, task: (a: string, b: string) => unknown): void {
  let turn = 0;
  bench.add(
    name,
    async () => {
      const { a, b } = pairs[turn++ % pairs.length] ?? { a: '', b: '' };
      await task(a, b);
    },
    { async: true },
  );
}

addOverPairs('one embedding, for comparison', (a) => embedder.embed?.([a], AbortSignal.timeout(10_000)));
addOverPairs('one line, the rules alone', (a, b) => chooseAfresh(rulesAlone, a, b));
addOverPairs('one line, the whole gate', (a, b) => chooseAfresh(whole, a, b));
addOverPairs('one line that the verifier passes, in both orders', (a) => verifier.verify(a, [a], String(calls++)));
const prose = pairs.map(({ a }) => a.replaceAll('"', '')).join(' ');
for (const kilobytes of PROMPT_KILOBYTES) {
  const body = prose.repeat(Math.ceil((kilobytes * 1000) / prose.length)).slice(0, kilobytes * 1000);
  const [asked, stored] = [`${body} List the warnings.`, `${body} List the parts.`];
  bench.add(`${kilobytes} KB, differing at the end`, () => chooseAfresh(whole, asked, stored), { async: true });
}
await bench.run();
await Promise.all([verifier.close(), embedder.close?.()]);

const milliseconds = (value: number): number => Number(value.toPrecision(2));
console.table(
  bench.tasks.map(({ name, result }) => {
    if (result.state !== 'completed') throw new Error(`"${name}" ended as ${result.state}`);
    return {
      'a candidate': name,
      'mean ms': milliseconds(result.latency.mean),
      'p99 ms': milliseconds(result.latency.p99),
    };
  }),
);
