import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { CLI } from '../support/proxy.js';

const demo = async (...args) => (await promisify(execFile)(process.execPath, [CLI, 'demo', ...args])).stdout;

it('shows hits, refusals that a threshold would have served, and what is never replayed', async () => {
  const [, rewordings, nearMisses, neverReplayed, classifier] = (await demo()).split('## ');
  expect(rewordings).toMatch(/HIT exact/);
  expect(rewordings).toMatch(/HIT semantic/);
  expect(nearMisses).toMatch(/100 EUR to USD +0\.9\d\d +HIT +MISS veto:order/);
  expect(nearMisses).toMatch(/the threshold would serve [3-5]; vetocache served 0/);
  expect(rewordings).toMatch(/Of these 4, .* vetocache served 4/);
  expect(neverReplayed.match(/(?:HIT|MISS|BYPASS) \S+$/gm)).toEqual([
    ...['BYPASS variety', 'HIT exact'],
    ...['BYPASS volatile', 'HIT exact'],
    ...['MISS cold', 'HIT semantic'],
    ...['BYPASS temperature', 'HIT exact'],
    ...['MISS cold', 'HIT exact'],
  ]);
  expect(classifier).toMatch(/1–256 +0 +0 .* measuring/);
  expect(classifier).toMatch(/1025–1280 +[12]\d\d +0 .* serving/);
});

it('prints what the pipeline decides under the flags given', async () => {
  const output = await demo('--embedder', 'hashed', '--profile', 'threshold');
  expect(output).toMatch(/100 EUR to USD +[\d.]+ +HIT +HIT semantic/);
});

it('fills the dashboard through the real proxy with --serve, and stops cleanly', async () => {
  const child = spawn(process.execPath, [CLI, 'demo', '--serve', '--port', '0', '--embedder', 'hashed']);
  onTestFinished(() => void child.kill('SIGKILL'));
  const [, url, token] = /(http:\S+)\/dashboard#token=(\w+)/.exec(String(await once(child.stdout, 'data')));
  const report = async () =>
    (await fetch(`${url}/admin/report`, { headers: { authorization: `Bearer ${token}` } })).json();
  await expect.poll(async () => (await report()).falseHits.n, { timeout: 60_000 }).toBeGreaterThan(0);
  expect((await report()).traffic.refused).toBeGreaterThan(0);
  // "Turn on" and "turn off" tell the mock different answers, so they meet only if that header is not keyed.
  await expect.poll(async () => (await report()).reasons['veto:polarity'] ?? 0, { timeout: 60_000 }).toBeGreaterThan(0);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([0, null]);
});
