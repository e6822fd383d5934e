import { readFileSync } from 'node:fs';
import { Bench } from 'tinybench';
import { z } from 'zod';
import { createJudge, type Judge } from '../../src/cache/judge.js';
import { gateOptions } from '../../src/core/gate-options.js';
import { packagePath } from '../../src/core/package-path.js';

const PROMPT_KILOBYTES = [1, 10, 30, 100];
const options = z.object(gateOptions).parse({});
const lines = readFileSync(packagePath('data', 'pairs', 'reworded.jsonl'), 'utf8').trim();
const pairs: { a: string; b: string }[] = lines.split('\n').map((line) => JSON.parse(line));

/** Closing a judge drops its parsed texts, so that both sides are read afresh each time. */
async function judgeAfresh(judge: Judge, a: string, b: string): Promise<void> {
  await judge.close();
  await judge.choose(a, [{ text: b, similarity: 1 }]);
}

function cycling(task: (a: string, b: string) => unknown): () => unknown {
  let turn = 0;
  return () => {
    const { a, b } = pairs[turn++ % pairs.length] ?? { a: '', b: '' };
    return task(a, b);
  };
}

const loading = performance.now();
const whole = await createJudge(options);
console.log(`Loading the word data and the verifier: ${(performance.now() - loading).toFixed(0)} ms`);
const unverified = await createJudge(options, { withoutVerifier: true });
const prose = pairs.map(({ a }) => a.replaceAll('"', '')).join(' ');

const bench = new Bench({ time: 1000, warmupTime: 1500, iterations: 5, warmupIterations: 2 });
bench.add(
  'one line, without the verifier',
  cycling((a, b) => judgeAfresh(unverified, a, b)),
  { async: true },
);
bench.add(
  'one line, with the verifier',
  cycling((a, b) => judgeAfresh(whole, a, b)),
  { async: true },
);
for (const kilobytes of PROMPT_KILOBYTES) {
  const body = prose.repeat(Math.ceil((kilobytes * 1000) / prose.length)).slice(0, kilobytes * 1000);
  const asked = `${body} List the warnings.`;
  bench.add(`${kilobytes} KB, differing at the end`, () => judgeAfresh(whole, asked, `${body} List the parts.`), {
    async: true,
  });
  bench.add(`${kilobytes} KB, differing at both ends`, () => judgeAfresh(whole, asked, `Hi! ${body} List the parts.`), {
    async: true,
  });
}
await bench.run();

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
