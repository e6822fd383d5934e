// Brings a checkout up to date: dependencies, the addon and dist/. Each step runs only when its inputs changed.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));

/**
 * @param {string} path
 * @returns {number} when the file, or the newest file in the folder, last changed
 */
function changedAt(path) {
  if (!existsSync(path)) return 0;
  const stats = statSync(path);
  if (!stats.isDirectory()) return stats.mtimeMs;
  return Math.max(0, ...readdirSync(path).map((name) => changedAt(join(path, name))));
}

/**
 * @param {string} output
 * @param {string[]} inputs
 * @param {string} command
 * @returns {void}
 */
function refresh(output, inputs, command) {
  if (Math.max(...inputs.map(changedAt)) <= changedAt(output)) return;
  console.error(`vetocache: ${command}`);
  // Standard output is kept for what the user asked to run.
  execSync(command, { stdio: ['ignore', 2, 2] });
}

refresh('node_modules/.package-lock.json', ['package-lock.json'], 'npm ci --ignore-scripts');
refresh('build/Release/vetocache.node', ['native', 'binding.gyp'], 'node-gyp rebuild --loglevel=error --silent');
refresh('dist', ['src', 'tsconfig.json', 'tsconfig.build.json'], 'npx --no-install tsc -p tsconfig.build.json');
