// Uses an installed vetocache as its users do. check.sh copies this into a project and runs it: use.mjs native|fallback
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';

const native = process.argv[2] === 'native';

/**
 * Runs a CommonJS program, which has to end by itself.
 * @param {string} source
 * @returns {{ stdout: string, stderr: string }}
 */
function runProgram(source) {
  const { status, stdout, stderr } = spawnSync(process.execPath, ['-e', source], {
    encoding: 'utf8',
    timeout: 120_000,
  });
  assert.equal(status, 0, stderr);
  return { stdout: stdout.trim(), stderr };
}

/** @returns {void} */
function useLibrary() {
  const search = runProgram(`
    const index = new (require('vetocache/search').VectorIndex)({ dimensions: 2 });
    index.add(7, [1, 0]);
    index.search([1, 0.1]).then(([hit]) => console.log(hit.id, index.kernel));`);
  assert.match(search.stdout, native ? /^7 (?:avx|neon)/ : /^7 javascript$/);
  assert.match(search.stderr, native ? /^$/ : /npm rebuild vetocache/);

  for (const load of ["import('vetocache')", "Promise.resolve(require('vetocache'))"]) {
    const { stdout } = runProgram(`${load}.then(async ({ createCache }) => {
      const cache = await createCache({ embedder: 'hashed' });
      await cache.set({ principal: 'acme', prompt: 'What is the capital of Peru?' }, 'Lima');
      const { reason, value } = await cache.lookup({ principal: 'acme', prompt: 'what is the capital of Peru' });
      const drivers = Object.keys(require.cache).filter((path) => /node_modules.(fastify|ioredis|pg|libsql|onnx)/.test(path));
      console.log(reason, value, drivers.length);
    })`);
    assert.equal(stdout, 'semantic Lima 0');
  }
  // Nothing listens on port 1, so each driver loads and then finds its server down.
  for (const store of ['redis://127.0.0.1:1', 'postgres://127.0.0.1:1/db']) {
    const { stderr } = runProgram(`require('vetocache').createCache({ embedder: 'hashed', store: '${store}' })`);
    assert.match(stderr, /ECONNREFUSED/);
  }
}

/**
 * @param {string} upstream
 * @param {string[]} flags
 * @returns {Promise<void>}
 */
async function useProxy(upstream, flags) {
  const upstreams = ['--upstream', `${upstream}/v1`, '--anthropic-upstream', upstream];
  const serve = spawn('node_modules/.bin/vetocache', ['serve', '--port', '0', ...upstreams, ...flags], {
    timeout: 240_000,
  });
  const [errors, closed] = [serve.stderr.toArray(), once(serve, 'close')];
  try {
    const { value: line } = await createInterface(serve.stdout)[Symbol.asyncIterator]().next();
    const url = /http\S+/.exec(line)?.[0] ?? assert.fail((await errors).join(''));
    const headers = { 'content-type': 'application/json', authorization: `Bearer key-of-run-${serve.pid}` };
    const reasons = [];
    for (const content of ['What is the capital of Peru?', 'what is the capital of Peru']) {
      const body = JSON.stringify({ model: 'test', messages: [{ role: 'user', content }] });
      const response = await fetch(`${url}/v1/chat/completions`, { method: 'POST', headers, body });
      assert.match(await response.text(), /Lima/);
      reasons.push(response.headers.get('x-cache-reason'));
      // Longer than another worker takes to learn of the entry.
      await new Promise((resolve) => setTimeout(resolve, 1100));
    }
    assert.deepEqual(reasons, ['cold', 'semantic']);
  } finally {
    serve.kill('SIGTERM');
  }
  assert.deepEqual(await closed, [0, null]);
  assert.equal(/SIMD addon/.test((await errors).join('')), !native);
}

const choices = [{ index: 0, message: { role: 'assistant', content: 'Lima' }, finish_reason: 'stop' }];
const provider = createServer((_request, response) => {
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ id: 'chatcmpl-1', object: 'chat.completion', created: 1, model: 'test', choices }));
});
await once(provider.listen(0, '127.0.0.1').unref(), 'listening');
const { port } = /** @type {import('node:net').AddressInfo} */ (provider.address());

useLibrary();
await useProxy(`http://127.0.0.1:${port}`, process.argv.slice(3));
provider.closeAllConnections();
console.log(`ok on Node ${process.version}: ${process.argv.slice(2).join(' ')}`);
