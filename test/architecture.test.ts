import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, it } from 'vitest';
import { packagePath } from '../src/core/package-path.js';

const SOURCE = packagePath('src');
const files = readdirSync(SOURCE, { recursive: true }).filter((name) => name.endsWith('.ts'));
const importsOf = new Map(
  files.map((file) => {
    const paths = [...readFileSync(join(SOURCE, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']*)\.js'/g)];
    return [file, paths.map(([, path]) => relative(SOURCE, join(SOURCE, dirname(file), `${path}.ts`)))];
  }),
);
/** `index.ts` is the library's front. */
const partOf = (file) => (file === 'index.ts' ? 'library' : file.split('/')[0].replace('.ts', ''));

/** The table in the manual: for each part, those that it may import. */
const allowed = new Map(
  [
    ...readFileSync(packagePath('docs', 'architecture.md'), 'utf8').matchAll(
      /^\| `src\/(\w+)[^|]*\|[^|]*\|([^|]*)\|$/gm,
    ),
  ].map(([, part, imports]) => [part, [part, 'core', ...(imports.match(/\w+/g) ?? [])]]),
);

it('imports across folders only as docs/architecture.md says', () => {
  expect([...allowed.keys()].sort()).toEqual([...new Set(files.map(partOf))].sort());
  const strays = files.flatMap((file) =>
    importsOf
      .get(file)
      .flatMap((target) => (allowed.get(partOf(file)).includes(partOf(target)) ? [] : `${file} → ${target}`)),
  );
  expect(strays).toEqual([]);
});

it('has no circle of imports, between files or between folders', () => {
  const circlesIn = (edges) => {
    const done = new Set();
    const visit = (node, path) => {
      if (path.includes(node)) return [[...path.slice(path.indexOf(node)), node].join(' → ')];
      if (done.has(node)) return [];
      done.add(node);
      return (edges.get(node) ?? []).flatMap((next) => visit(next, [...path, node]));
    };
    return [...edges.keys()].flatMap((node) => visit(node, []));
  };
  const folders = new Map([...allowed].map(([part, imports]) => [part, imports.filter((other) => other !== part)]));
  expect([...circlesIn(importsOf), ...circlesIn(folders)]).toEqual([]);
});

it('reaches the stored entries through one door', () => {
  const inside = /^entries\/(?:catalog|follower|writer|lease|invalidations|backfill)\.ts$/;
  const outsiders = files.filter((file) => partOf(file) !== 'entries');
  expect(outsiders.filter((file) => importsOf.get(file).some((target) => inside.test(target)))).toEqual([]);
});

it('reads the time of day from one clock', () => {
  expect(files.filter((file) => readFileSync(join(SOURCE, file), 'utf8').includes('Date.now'))).toEqual([
    'core/clock.ts',
  ]);
});
