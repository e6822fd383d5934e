import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { proxyOptions } from '../../src/proxy/options.js';
import { startProxy } from '../../src/proxy/server.js';
import { indexOf, storeOptions } from '../stores/support/indexes.js';
import { ask, post } from './apis.js';
import { startUpstream } from './upstream.js';

export const CLI = packagePath('dist', 'cli', 'main.js');

/** A folder that goes when the test ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'vetocache-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function mockUpstream() {
  const upstream = await startUpstream();
  onTestFinished(() => upstream.close());
  return upstream;
}

function clientOf(url, upstream) {
  return {
    url,
    upstream,
    ask: (api, prompt, options) => ask(url, api, prompt, options),
    post: (api, prompt, options) => post(url, api, prompt, options),
    health: async () => (await fetch(`${url}/health`)).json(),
    /** The value of one series, named as `/metrics` prints it. */
    async metric(series) {
      const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
      return Number(
        lines
          .find((line) => line.startsWith(`${series} `))
          ?.split(' ')
          .at(-1),
      );
    },
  };
}

/** A proxy in this process, before a mock upstream. Both close when the test ends. */
export async function testProxy(options = {}, sharedUpstream = undefined) {
  const upstream = sharedUpstream ?? (await mockUpstream());
  const notices = [];
  const proxy = await startProxy(
    proxyOptions.parse({
      port: 0,
      store: 'memory',
      embedder: 'hashed',
      upstream: `${upstream.url}/v1`,
      anthropicUpstream: upstream.url,
      shutdownGraceMs: 200,
      onNotice: (notice) => notices.push(notice),
      ...(await storeOptions(options)),
    }),
  );
  onTestFinished(() => proxy.close());
  return { ...clientOf(proxy.url, upstream), notices, context: proxy.context, close: proxy.close };
}

/** `vetocache serve` as a process of its own. `args` may override the defaults given here. */
export async function spawnProxy(args = [], { upstream: sharedUpstream, env, cwd } = {}) {
  const upstream = sharedUpstream ?? (await mockUpstream());
  const upstreams = ['--upstream', `${upstream.url}/v1`, '--anthropic-upstream', upstream.url];
  const child = spawn(process.execPath, [CLI, 'serve', '--port', '0', '--embedder', 'hashed', ...upstreams, ...args], {
    cwd: cwd ?? temporaryFolder(),
    env: { ...process.env, VETOCACHE_INDEX: indexOf(args.join(' ')), ...env },
  });
  const exited = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  let output = '';
  let address: string | undefined;
  const url = await new Promise((resolve, reject) => {
    const take = (chunk) => {
      output += chunk;
      // Under load the log of requests is long.
      address ??= /listening on (\S+)\n/.exec(output)?.[1];
      if (address) resolve(address);
    };
    child.stdout.on('data', take);
    child.stderr.on('data', take);
    exited.then(() => reject(new Error(`serve ended: ${output}`)));
  });
  return { ...clientOf(url, upstream), child, exited, output: () => output };
}
