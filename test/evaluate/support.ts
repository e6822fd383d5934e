import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { cacheOptions } from '../../src/core/options.js';

export const silent = () => {};

export const settingsOf = (options = {}) => cacheOptions.parse({ embedder: 'hashed', threads: 1, ...options });

export const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join('\n');

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'vetocache-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function scratchFile(name, content) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** For each order, a harmless rewording and a near miss. `mislabelled` calls the rewordings distinct as well. */
export function orderPairs(orders, mislabelled = (_order) => false) {
  return Array.from({ length: orders }, (_, order) => {
    const a = `How do I cancel order ${1000 + order}?`;
    return [
      { a, b: `how do I cancel order ${1000 + order}`, label: mislabelled(order) ? 'distinct' : 'reuse' },
      { a, b: `How do I cancel order ${5000 + order}?`, label: 'distinct' },
    ];
  }).flat();
}
