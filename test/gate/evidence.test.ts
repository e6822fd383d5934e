import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { partOf } from '../../src/evaluate/split.js';
import { rowsOf } from './support.js';

const heldOut = (file) => rowsOf('data', 'pairs', file).filter((row) => partOf(row) === 'held-out');

describe('suspicious perfection', () => {
  it('the gate imports nothing through which it could reach a label', () => {
    const root = packagePath('src');
    const files = readdirSync(join(root, 'gate'), { recursive: true }).filter((name) => name.endsWith('.ts'));
    const imported = files.flatMap((name) => {
      const source = readFileSync(join(root, 'gate', name), 'utf8');
      expect(source).not.toMatch(/\b(?:import|require|fetch)\(|\bprocess\.\w/);
      return [...source.matchAll(/^(?:import|\}).* from '(.+)';$/gm)].map(([, path]) =>
        path.startsWith('.') ? relative(root, join(root, 'gate', dirname(name), path)) : path,
      );
    });
    const outside = new Set(imported.filter((path) => !/^(?:gate|text)/.test(path)));
    expect(outside).toEqual(
      new Set(['diff', 'lru-cache', join('core', 'gate-options.js'), join('core', 'reasons.js')]),
    );
  });

  it('the verifier was not trained on the bundled pairs that it is measured on', () => {
    const folder = ['training', 'verifier', 'pairs'];
    const training = readdirSync(packagePath(...folder)).flatMap((name) => rowsOf(...folder, name));
    const key = ({ a, b }) => [a, b].sort().join('\n').toLowerCase();
    const seen = new Set(training.map(key));
    const measured = [
      ...heldOut('near-misses.jsonl'),
      ...heldOut('reworded.jsonl'),
      ...rowsOf('data', 'pairs', 'domains.jsonl'),
    ];
    // Two writers may hit on the same short pair.
    expect(measured.filter((row) => seen.has(key(row))).length).toBeLessThan(measured.length / 100);
  });
});
