import { hash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { clock } from '../../src/core/clock.js';
import { fetchModel, modelFetcher } from '../../src/models/download.js';
import { DEFAULT_MODEL, defaultEmbedder } from '../../src/models/local-embedder.js';
import { mockUpstream, temporaryFolder } from '../support/proxy.js';
import { modelFiles } from './tiny-model.js';

const FILES = modelFiles();
const MODEL = {
  ...DEFAULT_MODEL,
  files: Object.fromEntries(Object.entries(FILES).map(([name, content]) => [name, hash('sha256', content)])),
};
const WEIGHTS = 'onnx/model_quantized.onnx';
const PREFIX = `/${DEFAULT_MODEL.repository}/resolve/${DEFAULT_MODEL.revision}/`;

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

async function mockHub() {
  const hub = await mockUpstream();
  hub.respond = ({ url }) => {
    const content = Buffer.from(FILES[url.replace(PREFIX, '')]);
    return { raw: (response) => response.writeHead(200, { 'content-length': content.length }).end(content) };
  };
  vi.stubEnv('HF_ENDPOINT', hub.url);
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  return { hub, directory: temporaryFolder(), printed: () => stderr.mock.calls.map(([text]) => text).join('') };
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) =>
    entry.isFile() ? [entry.name] : [],
  );

describe('fetching a model', () => {
  it('gets the pinned revision, and shows progress', async () => {
    const { hub, directory, printed } = await mockHub();
    await fetchModel(MODEL, directory);
    expect(hub.calls.map(({ url }) => url)).toEqual(Object.keys(FILES).map((name) => PREFIX + name));
    expect(printed()).toMatch(/Fetching all-MiniLM-L6-v2\/onnx\/model_quantized\.onnx .* 100%/);
  });

  it('asks only for the files that are missing', async () => {
    const { hub, directory } = await mockHub();
    rmSync(join(await fetchModel(MODEL, directory), WEIGHTS));
    hub.calls.length = 0;
    await fetchModel(MODEL, directory);
    await fetchModel(MODEL, directory);
    expect(hub.calls.map(({ url }) => url)).toEqual([PREFIX + WEIGHTS]);
  });

  it('fetches again a damaged file that it finds, and names it if it cannot', async () => {
    const { hub, directory } = await mockHub();
    const path = join(await fetchModel(MODEL, directory), WEIGHTS);
    writeFileSync(path, '{"error": "rate limited"}');
    hub.next({ status: 503, json: {} });
    await expect(fetchModel(MODEL, directory)).rejects.toThrow(`${path}, in place of the damaged one`);
    await fetchModel(MODEL, directory);
    expect(readFileSync(path)).toEqual(FILES[WEIGHTS]);
  });

  it('takes no other model for the default one', async () => {
    const { directory } = await mockHub();
    await expect(defaultEmbedder(1, directory).prepare()).rejects.toThrow(/SHA-256/);
  });

  it('follows a redirect, and lets two processes fetch at once', async () => {
    const { hub, directory } = await mockHub();
    hub.next({ raw: (response) => response.writeHead(302, { location: `${PREFIX}tokenizer.json` }).end() });
    const [folder] = await Promise.all([1, 2].map(() => fetchModel(MODEL, directory)));
    for (const [name, content] of Object.entries(FILES)) {
      expect(readFileSync(join(folder, name))).toEqual(Buffer.from(content));
    }
    expect(filesIn(directory)).toHaveLength(3);
  });

  it.each([
    ['a refusal', /status 403/, (response) => response.writeHead(403).end()],
    ['a wrong file with status 200', /SHA-256/, (response) => response.end('{}')],
    ['a dropped connection', /other side closed/, (response) => response.destroy()],
    [
      'a file cut short',
      /other side closed/,
      (response) => response.writeHead(200, { 'content-length': 1000 }).write('half', () => response.destroy()),
    ],
    [
      "a portal's login page",
      /a web page/,
      (response) => response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end('<h1>Sign in</h1>'),
    ],
  ])('keeps nothing of %s, says what to do, and succeeds later', async (_, cause, raw) => {
    const { hub, directory } = await mockHub();
    hub.next({ raw });
    const error = await fetchModel(MODEL, directory).catch((failure) => failure);
    expect(error).toMatchObject({ code: 'MODEL_UNAVAILABLE', message: expect.stringMatching(cause) });
    expect(error.message).toContain(`put the file at ${join(directory, DEFAULT_MODEL.repository, 'tokenizer.json')}`);
    expect(filesIn(directory)).toEqual([]);
    await fetchModel(MODEL, directory);
    expect(filesIn(directory)).toHaveLength(3);
  });
});

it('asks a bad mirror ever less often, and takes at once a file that is put in place', async () => {
  const { hub, directory } = await mockHub();
  const path = join(await fetchModel(MODEL, directory), WEIGHTS);
  rmSync(path);
  hub.calls.length = 0;
  hub.respond = () => ({ json: { error: 'not a model' } });
  let now = Date.now();
  vi.spyOn(clock, 'now').mockImplementation(() => now);
  const fetchFiles = modelFetcher(MODEL, directory);
  for (let probe = 0; probe < 150; probe++, now += 4000) await expect(fetchFiles()).rejects.toThrow(/SHA-256/);
  expect(hub.calls).toHaveLength(10);
  writeFileSync(path, FILES[WEIGHTS]);
  expect(await fetchFiles()).toBe(join(directory, MODEL.repository));
  expect(hub.calls).toHaveLength(10);
});
