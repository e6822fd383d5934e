import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { packagePath } from '../src/core/package-path.js';
import { REASONS } from '../src/core/reasons.js';
import { proxyOptions } from '../src/proxy/options.js';

const read = (page) => readFileSync(packagePath(page), 'utf8');
const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(packagePath('docs')).map((name) => join('docs', name)),
].filter((page) => page.endsWith('.md'));

it.each([
  ['docs/reasons.md', REASONS],
  ['docs/configuration.md', Object.keys(proxyOptions.shape)],
])('%s leaves nothing out', (page, names) => {
  expect(names.filter((name) => !new RegExp(`\`${name}[\`.]`).test(read(page)))).toEqual([]);
});

it.each(PAGES)('%s links only to files that exist', (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(packagePath(dirname(page), target)))).toEqual([]);
});
