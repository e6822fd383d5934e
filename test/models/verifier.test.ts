import { execFile } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Tokenizer } from '@huggingface/tokenizers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { ThreadBudget } from '../../src/core/thread-budget.js';
import { ModelPool } from '../../src/models/model-pool.js';
import { ShippedVerifier } from '../../src/models/verifier.js';
import { encodePair } from '../../src/models/verifier-input.js';
import { temporaryFolder } from '../support/proxy.js';

const QUESTION = 'How do I reset my password?';
const [SAME, OTHER] = ['How can I reset my password?', 'How do I delete my account?'];

function open(settings = {}) {
  const defaults = { threads: 1, budget: new ThreadBudget(1), deadlineMs: 30_000, notify: () => {} };
  const verifier = new ShippedVerifier({ ...defaults, ...settings });
  onTestFinished(() => verifier.close());
  return verifier;
}

function watchModel() {
  const run = vi.spyOn(ModelPool.prototype, 'run');
  onTestFinished(() => run.mockRestore());
  return run;
}

describe('the input', () => {
  const tokenizer = new Tokenizer(
    JSON.parse(readFileSync(packagePath('data', 'verifier', 'tokenizer.json'), 'utf8')),
    {},
  );

  it('holds both texts in both orders, and marks the tokens that the other lacks', () => {
    const [red, blue, car] = ['red', 'blue', 'car'].map((word) => tokenizer.encode(word).ids[0]);
    expect(encodePair(tokenizer, 'red car', 'blue car', 7)).toEqual([
      { ids: [1, red, car, 2, blue, car, 2], typeIds: [0, 1, 0, 0, 1, 0, 0] },
      { ids: [1, blue, car, 2, red, car, 2], typeIds: [0, 1, 0, 0, 1, 0, 0] },
    ]);
  });

  it('is nothing where the model would not see the whole difference', () => {
    expect(encodePair(tokenizer, 'red car', 'blue car', 6)).toBeUndefined();
    expect(encodePair(tokenizer, 'What is 猫?', 'What is 犬?', 192)).toBeUndefined();
    expect(encodePair(tokenizer, 'What is 猫?', 'Define 猫', 192)).toBeDefined();
  });
});

describe('the shipped model', () => {
  it('refuses another question and a pair over its window, and stops at a rewording', async () => {
    const scores = await open().verify(QUESTION, [OTHER, `${'a, '.repeat(100)}${QUESTION}`, SAME, 'Reset it'], 'clear');
    expect(scores).toEqual([
      { passes: false, confidence: expect.any(Number) },
      { passes: false },
      { passes: true, confidence: expect.any(Number) },
      undefined,
    ]);
  });

  it('gives a pair one score, alone or in a batch, either way round', async () => {
    const verifier = open();
    const alone = await verifier.verify(QUESTION, [SAME], 'alone');
    const run = watchModel();
    const [, batched] = await Promise.all([
      verifier.verify(QUESTION, [OTHER], 'first'),
      verifier.verify(SAME, [QUESTION], 'second'),
    ]);
    expect(batched).toEqual(alone);
    expect(run.mock.calls.flat(2)).toHaveLength(2);
  });

  it("remembers a pair's verdict, for its principal alone", async () => {
    const [verifier, run] = [open(), watchModel()];
    const first = await verifier.verify(QUESTION, [OTHER], 'ann');
    expect(await verifier.verify(OTHER, [QUESTION], 'ann')).toEqual(first);
    expect(run).toHaveBeenCalledTimes(1);
    await verifier.verify(QUESTION, [OTHER], 'bob');
    expect(run).toHaveBeenCalledTimes(2);
  });

  it('gives no verdict when it is late', async () => {
    watchModel().mockReturnValue(new Promise(() => {}));
    const verifier = open({ deadlineMs: 20 });
    expect(await verifier.verify(QUESTION, [SAME], 'late')).toBeUndefined();
    expect(verifier.degraded).toBe(true);
  });

  it('gives none when it fails, says so, and recovers', async () => {
    watchModel().mockRejectedValueOnce(new Error('the model process ended'));
    const notify = vi.fn();
    const verifier = open({ notify });
    expect(await verifier.verify(QUESTION, [SAME], 'failing')).toBeUndefined();
    expect(notify).toHaveBeenCalledWith(expect.stringMatching(/verifier.*process ended/));
    await expect.poll(() => verifier.degraded, { timeout: 20_000 }).toBe(false);
    expect(await verifier.verify(QUESTION, [SAME], 'failing')).toMatchObject([{ passes: true }]);
  });
});

describe('another installation', () => {
  function install(without) {
    const root = temporaryFolder();
    for (const part of ['package.json', 'dist/core', 'dist/models', 'data/verifier']) {
      cpSync(packagePath(part), join(root, part), { recursive: true });
    }
    mkdirSync(join(root, 'node_modules'));
    for (const name of readdirSync(packagePath('node_modules')).filter((each) => each !== without)) {
      symlinkSync(packagePath('node_modules', name), join(root, 'node_modules', name));
    }
    return root;
  }

  async function verifyIn(cwd) {
    const script = `
      import { ThreadBudget } from './dist/core/thread-budget.js';
      import { ShippedVerifier } from './dist/models/verifier.js';
      const settings = { threads: 1, budget: new ThreadBudget(1), deadlineMs: 30000 };
      const verifier = new ShippedVerifier({ ...settings, notify: console.error });
      console.log(JSON.stringify((await verifier.verify(...${JSON.stringify([QUESTION, [OTHER, SAME], ''])})) ?? null));
      await verifier.close();`;
    const options = { cwd, env: { ...process.env, NODE_PATH: '' } };
    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      ['--input-type=module', '-e', script],
      options,
    );
    return { scores: JSON.parse(stdout), stderr };
  }

  it('runs the model on WebAssembly where onnxruntime-node is missing', async () => {
    const { scores, stderr } = await verifyIn(install('onnxruntime-node'));
    expect(scores).toMatchObject([{ passes: false }, { passes: true }]);
    expect(stderr).toMatch(/WebAssembly/);
  }, 60_000);

  it('does not use a damaged file', async () => {
    const root = install();
    appendFileSync(join(root, 'data', 'verifier', 'calibration.json'), ' ');
    expect(await verifyIn(root)).toEqual({
      scores: null,
      stderr: expect.stringMatching(/calibration.json is damaged/),
    });
  });
});
