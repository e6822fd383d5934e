import { execFile } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';

/** Runs `program` with a `cache` on a small heap, and returns what it prints, as JSON. */
async function onSmallHeap(options, program) {
  const source = `
    import { createCache } from '${pathToFileURL(packagePath('dist', 'index.js'))}';
    const cache = await createCache({ embedder: 'hashed', volatility: 'allow', ...${JSON.stringify(options)} });
    const ask = async (principal, prompt, answer = 'Yes.') => (await cache.wrap({ principal, prompt }, () => answer)).status;
    const heapMb = () => (gc(), process.memoryUsage().heapUsed / 1e6);
    console.log(JSON.stringify(await (async () => { ${program} })()));`;
  const flags = ['--max-old-space-size=192', '--expose-gc', '--input-type=module', '--eval', source];
  return JSON.parse((await promisify(execFile)(process.execPath, flags)).stdout);
}

it('keeps nothing of a 200 KB document with each question about it', async () => {
  const { grown, repeat } = await onSmallHeap(
    { maxEntries: 100 },
    `const document = 'The owner of a workspace decides who may open its files.\\n'.repeat(3500);
    const about = (at) => ask('acme', document + '\\nWhat is the meaning of error ' + at + '?');
    for (let at = 0; at < 20; at++) await about(at);
    const before = heapMb();
    for (let at = 20; at < 220; at++) await about(at);
    return { grown: heapMb() - before, repeat: await about(219) };`,
  );
  // The prompts come to 40 MB.
  expect(grown).toBeLessThan(10);
  expect(repeat).toBe('HIT');
});

it('evicts from the memory store before the heap is full, from the tenant that takes the most of it', async () => {
  const statuses = await onSmallHeap(
    {},
    `const about = (principal, at, answer) => ask(principal, 'What is the meaning of error ' + at + '?', answer);
    for (let at = 0; at < 100; at++) await about('quiet', at);
    for (let at = 0; at < 300; at++) await about('busy', at, String(at).padEnd(1e6, ' word'));
    return [await about('quiet', 0), await about('busy', 299), await about('busy', 0)];`,
  );
  expect(statuses).toEqual(['HIT', 'HIT', 'MISS']);
});
