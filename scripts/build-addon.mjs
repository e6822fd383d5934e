// Compiles the SIMD addon, unless npm has installed a prebuilt one. It never fails the install: search has a fallback.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const root = join(import.meta.dirname, '..');

/**
 * @param {string} name
 * @returns {boolean}
 */
function loads(name) {
  try {
    return Boolean(createRequire(import.meta.url)(name));
  } catch {
    return false;
  }
}

/** @returns {void} */
function compile() {
  // Node's own headers spare node-gyp a download, which a closed network would refuse.
  const prefix = dirname(dirname(process.execPath));
  const headers = existsSync(join(prefix, 'include', 'node', 'common.gypi')) ? { npm_config_nodedir: prefix } : {};
  try {
    execSync('node-gyp rebuild --jobs max --loglevel error', {
      cwd: root,
      env: { ...headers, ...process.env },
      stdio: 'pipe',
    });
  } catch (error) {
    const lines = String(/** @type {{ stderr: Buffer }} */ (error).stderr)
      .trim()
      .split('\n');
    console.error(
      lines.filter((line) => !/^gyp ERR! (?:stack +at|System|command|cwd|node|not ok)/.test(line)).join('\n'),
    );
    console.error(
      'vetocache: the SIMD addon did not compile, so search will be slower. It needs a C compiler, make and Python 3.',
    );
  }
}

// Only a published package lists its prebuilt addons.
const { optionalDependencies = {} } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
if (!Object.keys(optionalDependencies).some((name) => name.startsWith('vetocache-') && loads(name))) compile();
