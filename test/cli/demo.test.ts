import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { CLI } from '../support/proxy.js';

const demo = async (...args) => (await promisify(execFile)(process.execPath, [CLI, 'demo', ...args])).stdout;

it('shows hits, and refusals that a threshold would have served', async () => {
  const [rewordings, nearMisses] = (await demo()).split('## Another question');
  expect(rewordings).toMatch(/HIT exact/);
  expect(rewordings).toMatch(/HIT semantic/);
  expect(nearMisses).toMatch(/100 EUR to USD +0\.9\d\d +HIT +MISS veto:order/);
  expect(nearMisses).toMatch(/the threshold would serve [3-5]; vetocache served 0/);
});

it('prints what the pipeline decides under the flags given', async () => {
  const output = await demo('--embedder', 'hashed', '--profile', 'threshold');
  expect(output).toMatch(/100 EUR to USD +[\d.]+ +HIT +HIT semantic/);
});
