// Brings a checkout up to date: dependencies, the addon and dist/. Each step runs only when its inputs changed.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));

/**
 * @param {string} path
 * @returns {number} when the file, or the newest file in the folder, last changed
 */
function changedAt(path) {
  if (!existsSync(path)) return 0;
  const stats = statSync(path);
  if (!stats.isDirectory()) return stats.mtimeMs;
  // A folder's own time tells of a file that was deleted.
  return Math.max(stats.mtimeMs, ...readdirSync(path).map((name) => changedAt(join(path, name))));
}

/**
 * @param {string} output
 * @param {string[]} inputs
 * @returns {boolean}
 */
const isStale = (output, inputs) => Math.max(...inputs.map(changedAt)) > changedAt(output);

/**
 * @param {string} purpose
 * @param {string} command
 * @returns {boolean} whether it succeeded
 */
function run(purpose, command) {
  console.error(`vetocache: ${purpose}`);
  // Standard output is kept for what the user asked to run.
  return spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] }).status === 0;
}

const ADDON = 'build/Release/vetocache.node';

/** @returns {boolean} whether SIMDe's headers have come or gone since the addon was built, or it no longer loads */
function toolchainChanged() {
  const { CC, CPPFLAGS = '', CFLAGS = '' } = process.env;
  const input = '#if __has_include(<simde/x86/sse2.h>)\nHAS_SIMDE\n#endif\n';
  const probe = spawnSync(`${CC || 'cc'} ${CPPFLAGS} ${CFLAGS} -E -P -xc -`, { shell: true, input, encoding: 'utf8' });
  // Without a compiler, building again would only delete the addon.
  if (probe.status !== 0) return false;
  try {
    const { kernels } = createRequire(import.meta.url)(resolve(ADDON));
    return kernels.includes('portable') !== probe.stdout.includes('HAS_SIMDE');
  } catch {
    return true;
  }
}

// These flags undo what an outer `npm pack --dry-run`, `npm install -g` or NODE_ENV=production passes down.
const INSTALL =
  'npm ci --ignore-scripts --include=dev --global=false --dry-run=false --no-audit --no-fund --loglevel=error';
const COMPILER = 'node_modules/typescript/bin/tsc';

const distIsStale = isStale('dist/cli/main.js', ['src', 'tsconfig.json', 'tsconfig.build.json']);
// As `prepare`, this runs within npm's own install or pack, which sees to the dependencies and the addon.
const preparing = process.env.npm_lifecycle_event === 'prepare';
const outdated = !preparing && isStale('node_modules/.package-lock.json', ['package-lock.json']);

if ((outdated || (distIsStale && !existsSync(COMPILER))) && !run('installing dependencies', INSTALL)) process.exit(1);
if (!preparing && (isStale(ADDON, ['native', 'binding.gyp']) || toolchainChanged())) {
  run('compiling the SIMD addon', 'node scripts/build-addon.mjs');
}
if (distIsStale) {
  rmSync('dist', { recursive: true, force: true });
  if (!run('compiling TypeScript', `node ${COMPILER} -p tsconfig.build.json --noEmitOnError`)) process.exit(1);
  chmodSync('dist/cli/main.js', 0o755);
}
