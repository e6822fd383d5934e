// Real client libraries, through the proxy with its default embedder, to the mock upstream.
import { execFile, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { ACCOUNT_HEADERS } from '../../src/proxy/caller.js';
import { testProxy } from '../support/proxy.js';
import { DRIVERS } from './drivers.js';

const STORED = 'How do I enable two-factor authentication?';
const NEAR_MISS = 'How do I disable two-factor authentication?';
const PROMPTS = [STORED, STORED, 'how can I enable two-factor authentication please', NEAR_MISS];
const EXPECTED = [
  ['MISS cold', `answer 1 to: ${STORED}`],
  ['HIT exact', `answer 1 to: ${STORED}`],
  ['HIT semantic', `answer 1 to: ${STORED}`],
  ['MISS veto:polarity', `answer 2 to: ${NEAR_MISS}`],
];

const realProxy = () => testProxy({ embedder: 'local', embedderTimeoutMs: 60_000, threads: 1 });

/** A client's own headers must stay out of the keys, or its stored entries would no longer be found. */
const otherKeyedHeaders = ({ context, upstream }) =>
  Object.keys(context.keyedHeaders(upstream.calls[0].headers)).filter((name) => !ACCOUNT_HEADERS.includes(name));

describe.each(Object.entries(DRIVERS))('%s', (name, driver) => {
  it('goes miss, exact hit, paraphrase hit, refused near miss', async () => {
    const proxy = await realProxy();
    let outcome = '';
    const ask = driver(proxy.url, async (...request) => {
      const response = await fetch(...request);
      outcome = `${response.headers.get('x-cache')} ${response.headers.get('x-cache-reason')}`;
      return response;
    });
    const seen = [];
    for (const prompt of PROMPTS) seen.push(await ask(prompt).then((text) => [outcome, text]));
    expect(seen).toEqual(EXPECTED);
    expect(otherKeyedHeaders(proxy)).toEqual([]);
  });

  if (!/iterated|stream/.test(name)) return;
  it('throws when the upstream stream ends early', async () => {
    const proxy = await testProxy();
    proxy.upstream.next({ breaks: 'end' });
    await expect(driver(proxy.url, fetch)(STORED)).rejects.toThrow();
  });
});

describe("Python's openai", () => {
  const python = process.env.VETOCACHE_TEST_PYTHON ?? packagePath('.venv', 'bin', 'python');
  const absent = spawnSync(python, ['-c', 'import openai']).status !== 0 && !process.env.VETOCACHE_TEST_NO_SKIP;

  it.for(['chat', 'stream', 'responses'])('goes the same way by %s', async (way, { skip }) => {
    skip(absent, `${python} lacks the openai package; name another Python in VETOCACHE_TEST_PYTHON`);
    const proxy = await realProxy();
    const { stdout } = await promisify(execFile)(python, [
      join(import.meta.dirname, 'ask.py'),
      `${proxy.url}/v1`,
      way,
      ...PROMPTS,
    ]);
    expect(JSON.parse(stdout)).toEqual(EXPECTED);
    expect(otherKeyedHeaders(proxy)).toEqual([]);
  });
});
