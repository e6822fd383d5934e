// `npm run bench -- NAME [args]` runs bench/NAME/main.ts as a script. With no name it runs the search suite.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const scriptOf = (suite: string): string => join(import.meta.dirname, suite, 'main.ts');
const suites = readdirSync(import.meta.dirname).filter((name) => existsSync(scriptOf(name)));
const [suite = 'search', ...args] = process.argv.slice(2);

if (suites.includes(suite)) {
  process.argv.splice(1, Infinity, scriptOf(suite), ...args);
  await import(pathToFileURL(scriptOf(suite)).href);
} else {
  const asked = suite === '--help' || suite === '-h';
  if (!asked) console.error(`There is no benchmark suite named "${suite}".`);
  console.error(`Usage: npm run bench -- [${suites.join(' | ')}] [arguments]`);
  process.exitCode = asked ? 0 : 1;
}
