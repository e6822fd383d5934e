import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { VectorIndex } from '../../src/search/index.js';
import { scratchFolder } from './installation.js';
import { indexOf, randomVector, seeded } from './support.js';

const refusal = (text, code = 'INVALID_FILE') => ({ code, message: expect.stringContaining(text) });
const scratchFile = () => join(scratchFolder(), 'vectors.index');

async function load(path, options) {
  const index = await VectorIndex.load(path, { threads: 0, ...options });
  onTestFinished(() => index.close());
  return index;
}

async function smallFile() {
  const path = scratchFile();
  await indexOf([Float32Array.of(1, 0), Float32Array.of(3, 4)]).save(path);
  return { path, bytes: readFileSync(path) };
}

describe('a saved index', () => {
  it('loads with the very scores that it gave at the call, whatever is written meanwhile', async () => {
    const random = seeded(1);
    const rows = Array.from({ length: 2500 }, () => randomVector(random, 250));
    const index = indexOf(rows, { arrangedRows: 256 });
    await index.settled();
    const partitions = ['', 'a "quoted"\nname', '\ud800', '__proto__'];
    for (let id = 0; id < 90; id++) index.add(id * 7, rows[id], { partition: partitions[1 + (id % 3)] });
    index.add(Number.MAX_SAFE_INTEGER, rows[0]);
    const everything = (from) =>
      Promise.all(partitions.map((partition) => from.search(rows[0], { k: 9999, partition })));
    const expected = await everything(index);

    const path = scratchFile();
    const saving = index.save(path);
    for (const id of rows.keys()) index.add(id, randomVector(random, 250));
    await Promise.all([saving, index.close()]);
    for (const pruning of [true, false]) expect(await everything(await load(path, { pruning }))).toEqual(expected);
  });

  it('is that of the last call, when a quick save follows a slow one', async () => {
    const rows = Array(2000).fill(randomVector(seeded(2), 512));
    const index = indexOf(rows);
    const path = scratchFile();
    const slow = index.save(path);
    for (let id = 1; id < rows.length; id++) index.remove(id);
    await Promise.all([slow, index.save(path)]);
    expect((await load(path)).size).toBe(1);
  });

  it('is complete once the index has closed, even after a save that failed', async () => {
    const index = indexOf([[1]]);
    const path = scratchFile();
    const saves = Promise.allSettled([index.save(join(path, 'no folder')), index.save(path)]);
    await index.close();
    expect(readFileSync(path, 'latin1')).toMatch(/^vetocache index/);
    expect((await saves).map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
  });

  it('goes to the file that a symbolic link names', async () => {
    const { path } = await smallFile();
    const link = scratchFile();
    symlinkSync(path, link);
    await indexOf([[1]]).save(link);
    expect((await load(path)).size).toBe(1);
  });

  it('may be empty', async () => {
    const path = scratchFile();
    await indexOf([], { dimensions: 5 }).save(path);
    expect(await load(path)).toMatchObject({ size: 0, dimensions: 5 });
  });

  it('keeps format 1', async () => {
    const contents = '{"dimensions":2,"partitions":[["",2]]}';
    const views = [Uint32Array.of(1, contents.length), Float64Array.of(0, 1), Float32Array.of(1, 0, 0.6, 0.8)];
    const [lengths, ids, rows] = views.map(({ buffer }) => Buffer.from(buffer));
    const body = Buffer.concat([Buffer.from('vetocache index\n'), lengths, Buffer.from(contents), ids, rows]);
    expect((await smallFile()).bytes).toEqual(Buffer.concat([body, Buffer.from(Uint32Array.of(crc32(body)).buffer)]));
  });

  it('is refused if any bit is wrong, or any of it is missing', async () => {
    const { path, bytes } = await smallFile();
    for (let at = 0; at < bytes.length; at++) {
      for (const damaged of [bytes.with(at, bytes[at] ^ (1 << (at % 8))), bytes.subarray(0, at)]) {
        writeFileSync(path, damaged);
        await expect(load(path)).rejects.toMatchObject(refusal(path));
      }
    }
  });

  it('says why it is refused', async () => {
    const { path, bytes } = await smallFile();
    await expect(load(path, { dimensions: 3 })).rejects.toMatchObject(refusal('not 3', 'DIMENSION_MISMATCH'));
    await expect(load(path, { thread: 1 })).rejects.toMatchObject(refusal('thread', 'INVALID_OPTIONS'));
    await expect(load(`${path}.absent`)).rejects.toMatchObject(refusal('ENOENT'));
    for (const [content, text] of [
      ['Some other file, and a fairly long one.', 'not a saved index'],
      [bytes.with(16, 2), 'format 2'],
      [bytes.subarray(0, -1), 'cut short'],
      [Buffer.concat([bytes, bytes]), 'longer than its contents'],
      [bytes.with(-5, 0x40), 'damaged at row 1'],
    ]) {
      writeFileSync(path, content);
      await expect(load(path)).rejects.toMatchObject(refusal(text));
    }
  });

  it('leaves nothing behind when it cannot be written', async () => {
    const folder = scratchFolder();
    await expect(indexOf([[1]]).save(`${folder}/.`)).rejects.toMatchObject(refusal('cannot save'));
    expect(readdirSync(folder)).toEqual([]);
  });
});
