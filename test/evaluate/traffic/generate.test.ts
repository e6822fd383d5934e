import { expect, it } from 'vitest';
import { generateTraffic } from '../../../src/evaluate/traffic/generate.js';

const { requests } = generateTraffic(3000, 1);
const distinct = (pick) => new Set(requests.map(pick)).size;

it('is decided by its seed', () => {
  expect(generateTraffic(50, 1).requests).toEqual(requests.slice(0, 50));
  expect(generateTraffic(50, 2).requests).not.toEqual(requests.slice(0, 50));
});

it('has several tenants, system prompts and turns, and no unfilled slot', () => {
  expect(distinct(({ request }) => request.principal)).toBe(4);
  expect(distinct(({ request }) => String(request.system))).toBe(2);
  expect(distinct(({ turn }) => turn)).toBe(4);
  expect(requests.filter(({ request }) => /[{}|]|undefined/.test(request.prompt))).toEqual([]);
});

it('never gives one request two keys', () => {
  expect(distinct(({ request, label }) => JSON.stringify([request, label.key]))).toBe(
    distinct(({ request }) => JSON.stringify(request)),
  );
});

it('has volatile questions among the most asked', () => {
  const counts = new Map();
  for (const { label } of requests) counts.set(label.key, (counts.get(label.key) ?? 0) + 1);
  const top = [...counts].sort((a, b) => b[1] - a[1]).slice(0, 5);
  const volatile = top.filter(([key]) => requests.some(({ label }) => label.key === key && label.revision));
  expect(volatile.length).toBeGreaterThan(0);
  expect(volatile.length).toBeLessThan(top.length);
});
