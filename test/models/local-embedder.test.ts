import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { folderEmbedder } from '../../src/models/local-embedder.js';
import { shareOut } from '../../src/models/model-pool.js';
import { temporaryFolder } from '../support/proxy.js';
import { modelFiles, modelFolder, vectorOf } from './tiny-model.js';

vi.mock('node:child_process', { spy: true });
beforeEach(() => void vi.mocked(fork).mockClear());

const children = () => vi.mocked(fork).mock.results.map(({ value }) => value);
const SOON = { timeout: 30_000 };

async function open(threads = 1, folder = modelFolder()) {
  const model = await folderEmbedder(folder, threads);
  onTestFinished(() => model.close());
  return model;
}

const pooledBy = (config) => modelFolder({ ...modelFiles(), '1_Pooling/config.json': JSON.stringify(config) });

/** Embeds one text in a process of its own, which is never told to close the model. */
function embedElsewhere(root, env = {}) {
  const script = `const { folderEmbedder } = await import('./dist/models/local-embedder.js');
    const [vector] = await (await folderEmbedder(process.argv[1], 1)).embed(['red cat']);
    console.log(JSON.stringify([...vector]));`;
  const args = ['--input-type=module', '--eval', script, modelFolder()];
  return new Promise((resolve, reject) => {
    execFile(process.execPath, args, { cwd: root, env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      error ? reject(error) : resolve({ vector: Float32Array.from(JSON.parse(stdout)), stderr }),
    );
  });
}

describe('a model in a folder', () => {
  it.each([1, 2, 6])('gives each text of a mixed batch its own mean, on %i threads', async (threads) => {
    const texts = Array.from({ length: 45 }, (_, at) => [...Array((at * 7) % 23).fill('red'), at % 2 ? 'cat' : 'blue']);
    const vectors = await (await open(threads)).embed(texts.map((words) => words.join(' ')));
    expect(vectors).toEqual(texts.map(vectorOf));
  });

  it('reads the first 256 tokens of a long text, and keeps the end marker', async () => {
    const vectors = await (await open()).embed([`${'red '.repeat(254)}${'blue '.repeat(100_000)}`, '']);
    expect(vectors).toEqual([vectorOf(Array(254).fill('red')), vectorOf([])]);
  });

  it('is named by its weights, not by its folder', async () => {
    const [first, copy, other] = await Promise.all([1, 1, 2].map((scale) => open(1, modelFolder(modelFiles(scale)))));
    expect(copy.id).toBe(first.id);
    expect(other.id).not.toBe(first.id);
  });

  // The axes are [PAD], [UNK], [CLS], [SEP], red, green, blue and cat; the text is [CLS] red red [SEP].
  it.each([
    [{ pooling_mode_cls_token: true, pooling_mode_mean_tokens: false }, [0, 0, 1, 0, 0, 0, 0, 0]],
    [{ pooling_mode_max_tokens: true }, [0, 0, 1, 1, 1, 0, 0, 0]],
    [{ pooling_mode_mean_sqrt_len_tokens: true }, [0, 0, 0.5, 0.5, 1, 0, 0, 0]],
    [{ pooling_mode_weightedmean_tokens: true }, [0, 0, 0.1, 0.4, 0.5, 0, 0, 0]],
    [{ pooling_mode_lasttoken: true }, [0, 0, 0, 1, 0, 0, 0, 0]],
    [{ pooling_mode: ['cls', 'mean'] }, [0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0.25, 0.25, 0.5, 0, 0, 0]],
  ])('pools as %j says, under another id than the mean', async (config, expected) => {
    const model = await open(1, pooledBy(config));
    const [vector] = await model.embed(['red red', 'red red red']);
    expect(vector).toEqual(Float32Array.from(expected));
    expect(model.id).not.toBe((await open()).id);
  });

  it('keeps its id where the folder asks for the mean, and refuses a pooling that it does not know', async () => {
    expect((await open(1, pooledBy({ pooling_mode_mean_tokens: true }))).id).toBe((await open()).id);
    await expect(open(1, pooledBy({ pooling_mode: 'median' }))).rejects.toThrow(/config\.json: .* found median/);
  });

  it('says which files a folder must hold', async () => {
    await expect(folderEmbedder(temporaryFolder(), 1)).rejects.toThrow(/must hold tokenizer\.json.*model\.onnx/);
  });

  it('reports damaged weights, and leaves no process behind', async () => {
    const model = await open(1, modelFolder({ ...modelFiles(), 'onnx/model_quantized.onnx': 'not a model' }));
    await expect(model.prepare()).rejects.toMatchObject({ code: 'MODEL_UNAVAILABLE' });
    await vi.waitFor(() => expect(children().map(({ signalCode }) => signalCode)).toEqual(['SIGKILL']), SOON);
  });
});

describe('the model process', () => {
  it('fails the batch that it dies in, and is replaced for the next', async () => {
    const model = await open();
    await model.prepare();
    const [child] = children();
    vi.spyOn(child, 'send').mockImplementation(() => child.kill('SIGKILL'));
    await expect(model.embed(['red'])).rejects.toThrow('the model process ended with SIGKILL');
    expect(await model.embed(['red'])).toEqual([vectorOf(['red'])]);
  });

  it('is replaced unnoticed when it dies while idle', async () => {
    const model = await open();
    await model.prepare();
    children()[0].kill('SIGKILL');
    await once(children()[0], 'exit');
    expect(await model.embed(['cat'])).toEqual([vectorOf(['cat'])]);
  });

  it('is replaced when it hangs', async () => {
    const model = await open();
    await model.prepare();
    const send = vi.spyOn(children()[0], 'send').mockReturnValue(true);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const failure = expect(model.embed(['red'])).rejects.toThrow('the model process hung');
    await vi.waitFor(() => expect(send).toHaveBeenCalled());
    vi.runOnlyPendingTimers();
    await failure;
    expect(await model.embed(['red'])).toEqual([vectorOf(['red'])]);
  });

  it('gets company only once calls have to wait, and all end on close', async () => {
    const model = await open(2);
    for (const text of ['red', 'blue']) await model.embed([text]);
    expect(children()).toHaveLength(1);
    await Promise.all(['red', 'green', 'blue'].map((text) => model.embed([text])));
    await model.close();
    expect(children().map(({ signalCode }) => signalCode)).toEqual(['SIGKILL', 'SIGKILL']);
    await expect(model.embed(['red'])).rejects.toMatchObject({ code: 'CLOSED' });
  });

  it('waits while something else holds the threads', async () => {
    const model = await open(2);
    await model.prepare();
    const send = vi.spyOn(children()[0], 'send');
    const { embedding } = await model.budget.run(2, 2, async () => {
      const embedding = model.embed(['red']);
      await new Promise(setImmediate);
      expect(send).not.toHaveBeenCalled();
      return { embedding };
    });
    expect(await embedding).toEqual([vectorOf(['red'])]);
  });

  it('never has more threads than it was given, nor under three quarters of them', () => {
    for (let threads = 1; threads <= 256; threads++) {
      const { processes, threadsEach } = shareOut(threads);
      expect(processes * threadsEach).toBeLessThanOrEqual(threads);
      expect(processes * threadsEach).toBeGreaterThanOrEqual(0.75 * threads);
    }
  });
});

describe('the runtime', () => {
  it('writes no telemetry files, and lets its host exit', async () => {
    const home = temporaryFolder();
    const { vector, stderr } = await embedElsewhere(packagePath(), { HOME: home, XDG_CACHE_HOME: home, TMPDIR: home });
    expect({ vector, stderr }).toEqual({ vector: vectorOf(['red', 'cat']), stderr: '' });
    expect(readdirSync(home)).toEqual([]);
  });

  it('is WebAssembly where onnxruntime-node is not installed, and says so', async () => {
    const root = temporaryFolder();
    for (const part of ['package.json', 'dist/core', 'dist/models']) {
      cpSync(packagePath(part), join(root, part), { recursive: true });
    }
    mkdirSync(join(root, 'node_modules'));
    for (const name of ['onnxruntime-web', '@huggingface']) {
      symlinkSync(packagePath('node_modules', name), join(root, 'node_modules', name));
    }
    const { vector, stderr } = await embedElsewhere(root, { NODE_PATH: '' });
    expect(vector).toEqual(vectorOf(['red', 'cat']));
    expect(stderr).toMatch(/onnxruntime-node is missing.*WebAssembly/);
  });
});
