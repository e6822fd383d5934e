import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { VETO_REASONS } from '../../src/core/reasons.js';
import { partOf } from '../../src/evaluate/split.js';
import { judgeWith, outcome, rowsOf } from './support.js';

const heldOut = (file) => rowsOf(file).filter((row) => partOf(row) === 'held-out');

async function servedShare(judge, rows, label) {
  const outcomes = await Promise.all(rows.filter((row) => row.label === label).map(({ a, b }) => outcome(judge, a, b)));
  return outcomes.filter((one) => one === 'served').length / outcomes.length;
}

// The floors on reuse guard against a collapse into exact matching. docs/gate.md has the figures.
describe('on pairs that it was not tuned on', () => {
  it.each([
    ['strict', 'near-misses.jsonl', 0.01, 0.45],
    ['strict', 'reworded.jsonl', 0.01, 0.12],
    ['balanced', 'near-misses.jsonl', 0.04, 0.6],
    ['balanced', 'reworded.jsonl', 0.05, 0.33],
  ])('%s keeps its safety and its reuse on %s', async (profile, file, mostWrong, leastReused) => {
    const judge = await judgeWith({ profile });
    expect(await servedShare(judge, heldOut(file), 'distinct')).toBeLessThanOrEqual(mostWrong);
    expect(await servedShare(judge, heldOut(file), 'reuse')).toBeGreaterThanOrEqual(leastReused);
  });
});

describe('suspicious perfection', () => {
  it.each(VETO_REASONS.filter((reason) => reason !== 'veto:unexplained'))(
    '%s blocks a pair that no other veto does',
    async (veto) => {
      const all = await judgeWith({}, { withoutAlignment: true });
      const without = await judgeWith({}, { withoutAlignment: true, withoutVetoes: [veto] });
      const rows = rowsOf('near-misses.jsonl');
      expect(await servedShare(without, rows, 'distinct')).toBeGreaterThan(await servedShare(all, rows, 'distinct'));
    },
  );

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
    expect(outside).toEqual(new Set([join('core', 'reasons.js')]));
  });

  it('the verifier was trained on no pair that it is measured on', () => {
    const training = readFileSync(packagePath('scripts', 'gate', 'training.jsonl'), 'utf8')
      .trim()
      .split('\n');
    const key = ({ a, b }) => [a, b].sort().join('\n').toLowerCase();
    const seen = new Set(training.map((line) => key(JSON.parse(line))));
    const measured = [...heldOut('near-misses.jsonl'), ...heldOut('reworded.jsonl'), ...rowsOf('domains.jsonl')];
    expect(measured.filter((row) => seen.has(key(row))).length).toBe(0);
  });
});
