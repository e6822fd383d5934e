import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { vectorSource } from '../../src/evaluate/synthetic-vectors.js';
import { hashText } from '../../src/models/hashed-embedder.js';
import { CLI, mockUpstream, temporaryFolder } from '../support/proxy.js';

/** No host misses this target, and none meets the other, so that no test depends on speed. */
const [EASY, IMPOSSIBLE] = [
  ['--p99-ms', '1000000'],
  ['--p99-ms', '0.000001'],
];

function bench(args, cwd = temporaryFolder()) {
  const small = ['--entries', '100', '--concurrency', '4', '--threads', '2', '--seconds', '0.5'];
  return new Promise((resolve) => {
    execFile(process.execPath, [CLI, 'bench', ...small, ...args], { cwd }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

async function results(args, cwd = undefined) {
  const { code, stdout, stderr } = await bench([...args, '--json'], cwd);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

function folderWithVectors(name, count) {
  const folder = temporaryFolder();
  const next = vectorSource({ dimensions: 24, distribution: 'broad' });
  writeFileSync(join(folder, name), Array.from({ length: count }, () => JSON.stringify([...next()])).join('\n'));
  return folder;
}

describe('vetocache bench', () => {
  it('measures search, and compares it with HNSW', async () => {
    const { answer, serve, target, search, hnsw, lookup } = await results(['--dimensions', '32', ...EASY]);
    expect(target).toMatchObject({ entries: 100, dimensions: 32, concurrency: 4, threads: 2 });
    expect(search.verdict).toMatchObject({ meets: true, basis: 'measured', p99Ms: search.closeup.loaded.p99Ms });
    expect(search.closeup.byThreads.map(({ threads }) => threads)).toEqual([0, 1, 2]);
    expect(search.largest.entries).toBeGreaterThanOrEqual(search.steps.at(-1).entries);
    expect(hnsw.entries).toBe(100);
    expect(hnsw.recall.value).toBeGreaterThanOrEqual(0.99);
    expect(lookup).toBeNull();
    expect(answer[0]).toMatch(/^Yes: search over 100 entries at concurrency 4 .*\(measured\)/);
    expect(serve).toBe('vetocache serve --threads 2');
  });

  it('marks a size that it had no time to reach as extrapolated', async () => {
    const { answer, search } = await results([
      '--dimensions',
      '8',
      '--entries',
      '300000',
      '--seconds',
      '0.001',
      ...EASY,
    ]);
    expect(search.closeup.entries).toBeLessThan(300_000);
    expect(answer[0]).toMatch(/over 300,000 entries .*\(extrapolated from [\d,]+ entries/);
  });

  it("reports on the user's vectors in a table and a page, and says no when it must", async () => {
    const name = '<b>mine.jsonl';
    const folder = folderWithVectors(name, 50);
    const { stdout, stderr } = await bench(['--vectors', name, '--html', 'out.html', ...IMPOSSIBLE], folder);
    expect(stdout).toContain('100 entries of 24 dimensions');
    expect(stdout).toContain(`45 from ${name}, then varied copies`);
    expect(stdout).toMatch(/No: search over 100 entries.*Exact search does not meet.*vetocache serve --threads 2/s);
    expect(stderr).toMatch(/\d+% Reading the vectors/);
    const page = readFileSync(join(folder, 'out.html'), 'utf8');
    expect(page.match(/<figure/g)).toHaveLength(3);
    expect(page).not.toMatch(/<b>mine|<script|src=|href=|NaN/);
  });

  it('measures the whole lookup at a rate, and leaves the store alone', async () => {
    const folder = temporaryFolder();
    const config = "my app's.json";
    writeFileSync(join(folder, config), JSON.stringify({ embedder: 'hashed', store: 'live.db' }));
    const { answer, serve, lookup } = await results(['--config', config, '--qps', '0.5', ...EASY], folder);
    expect(lookup).toMatchObject({ entries: 100, verdict: { meets: true, p99Ms: lookup.steady.p99Ms } });
    expect(lookup.hits.k).toBeGreaterThan(0);
    expect(lookup.hits.k).toBeLessThan(lookup.hits.n);
    expect(lookup.bottleneck).toBe(lookup.stages.toSorted((a, b) => a.perSecond - b.perSecond)[0].stage);
    expect(answer[1]).toMatch(/^The bottleneck is /);
    expect(serve).toBe(`vetocache serve --config 'my app'\\''s.json' --threads 2`);
    expect(readdirSync(folder)).toEqual([config]);
  });

  it("says how many hosts a rate needs, and never prints the embedder's key", async () => {
    const server = await mockUpstream();
    server.respond = ({ body }) => ({ json: { data: body.input.map((text) => ({ embedding: [...hashText(text)] })) } });
    const embedder = ['--embedder', 'openai:small', '--embedder-url', `${server.url}/v1`];
    const sizing = await results([...embedder, '--embedder-key', 'sk-secret', '--qps', '1000000000']);
    expect(sizing.lookup).toMatchObject({ steady: null, verdict: { meets: false, p99Ms: null } });
    expect(sizing.answer[0]).toMatch(/^No: .* needs about [\d,]+ such hosts \(extrapolated\)/);
    expect(sizing.serve).toContain(embedder.join(' '));
    expect(JSON.stringify(sizing)).not.toContain('sk-secret');
  });

  it('stops when the embedder fails', async () => {
    const server = await mockUpstream();
    server.respond = () => ({ status: 401, json: {} });
    const { code, stderr } = await bench(['--embedder', 'openai:small', '--embedder-url', server.url]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/the embedder openai:small failed: .* answered 401/)]);
  });

  it.each([
    [['--entries', '1e12'], /needs about [\d,.]+ GB of memory.* is the most that fits/],
    [['--entries', '0'], /Expected a number above 0/],
    [['--concurrency', '1.5'], /Expected a whole number/],
    [['--vectors', 'few.jsonl'], /holds 3 vectors; bench needs 10/],
    [['--embedder', 'hashed', '--dimensions', '8'], /--dimensions means 8 dimensions, but hashed has 384/],
  ])('refuses %j', async (args, message) => {
    const { code, stdout, stderr } = await bench(args, folderWithVectors('few.jsonl', 3));
    expect([code, stdout, stderr]).toEqual([1, '', expect.stringMatching(message)]);
  });
});
