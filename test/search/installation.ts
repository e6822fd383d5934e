import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';

export const execute = promisify(execFile);

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'vetocache-search-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A copy of the built search code that has no addon yet. */
export function installWithoutAddon() {
  const root = scratchFolder();
  for (const path of ['dist/core', 'dist/search']) cpSync(packagePath(path), join(root, path), { recursive: true });
  for (const path of ['node_modules', 'build/Release']) mkdirSync(join(root, path), { recursive: true });
  for (const name of ['piscina', 'zod'])
    symlinkSync(packagePath('node_modules', name), join(root, 'node_modules', name));
  writeFileSync(join(root, 'package.json'), '{"type":"module"}');
  return root;
}

// Inline and pooled searches, with removals. It never closes its indexes, so it ends only if they let it.
const WORKLOAD = `
  import { VectorIndex } from './dist/search/index.js';
  const vector = (id) => new Float32Array(333).map((_, i) => Math.imul((id + 1) * (i + 1), (id + i) * 40503));
  const report = { wrong: 0 };
  for (const pruning of [true, false]) {
    const index = new VectorIndex({ dimensions: 333, threads: 2, pruning }, undefined, 100_000, 512);
    for (let id = 0; id < 1200; id++) index.add(id, vector(id), { partition: id < 40 ? 'small' : 'large' });
    await index.settled();
    for (let id = 1; id < 1200; id += 4) index.remove(id);
    const check = async (_, half) => {
      const [best] = await index.search(vector(2 * half), { partition: half < 20 ? 'small' : 'large' });
      if (best.id !== 2 * half) report.wrong++;
    };
    await Promise.all(Array.from({ length: 70 }, check));
    await check(undefined, 500);
    report.kernel = index.kernel;
  }
  console.log(JSON.stringify(report));
`;

export async function runWorkload(root, environment = {}) {
  const options = { cwd: root, env: { ...process.env, NODE_PATH: '', ...environment }, timeout: 100_000 };
  const { stdout, stderr } = await execute(process.execPath, ['--input-type=module', '-e', WORKLOAD], options);
  return { ...JSON.parse(stdout), stderr };
}
