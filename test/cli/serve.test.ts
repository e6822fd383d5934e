import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { chat } from '../support/apis.js';
import { CLI, mockUpstream, spawnProxy, temporaryFolder } from '../support/proxy.js';

const QUESTION = 'How do I make lentil soup?';
const REWORDED = 'how do I make lentil soup, please';

function configFile(content) {
  const path = join(temporaryFolder(), 'config.json');
  writeFileSync(path, content);
  return path;
}

describe('vetocache serve', () => {
  it('keeps its entries in SQLite over a clean stop, and never the key', async () => {
    const [cwd, upstream] = [temporaryFolder(), await mockUpstream()];
    const caller = { key: 'sk-very-secret' };
    const first = await spawnProxy([], { cwd, upstream });
    await first.ask(chat, QUESTION, caller);
    const metrics = await (await fetch(`${first.url}/metrics`)).text();
    first.child.kill('SIGTERM');
    expect(await first.exited).toEqual([0, null]);

    const written = readdirSync(cwd).map((name) => readFileSync(join(cwd, name), 'latin1'));
    expect(written.join()).toContain(QUESTION);
    expect([...written, metrics, first.output()].join()).not.toContain(caller.key);
    const second = await spawnProxy([], { cwd, upstream });
    expect((await second.ask(chat, REWORDED, caller)).outcome).toBe('HIT semantic');
  });

  it('lets a flag win over a variable, and a variable over the file', async () => {
    // With a byte-order mark, as Windows editors save it.
    const config = configFile(`\uFEFF${JSON.stringify({ profile: 'exact', principal: 'home', store: 'memory' })}`);
    const reworded = async (args, env) => {
      const proxy = await spawnProxy(args, { env: { VETOCACHE_CONFIG: config, ...env } });
      await proxy.ask(chat, QUESTION, { key: null });
      return (await proxy.ask(chat, REWORDED, { key: null })).outcome;
    };
    expect(await reworded([], { VETOCACHE_PROFILE: '' })).toBe('MISS cold');
    expect(await reworded([], { VETOCACHE_PROFILE: 'strict' })).toBe('HIT semantic');
    expect(await reworded(['--profile', 'exact'], { VETOCACHE_PROFILE: 'strict' })).toBe('MISS cold');
  });

  it.each([
    ['--port <number>', () => ['--port', 'eighty']],
    ['upstream: expected an http', () => ['--upstream', 'localhost:11434']],
    ['profile', () => ['--profile', 'loose']],
    ['Unrecognized key: "tll"', () => ['--config', configFile('{"tll": 60}')]],
    ['as JSON in UTF-8', () => ['--config', configFile('{ttl: 60}')]],
    ['no such file', () => ['--config', 'missing.json']],
    ['cannot listen on', (taken) => ['--port', taken]],
  ])('ends with one clear message: %s', async (message, argsFor) => {
    const { url } = await mockUpstream();
    const base = [
      'serve',
      '--embedder',
      'hashed',
      '--port',
      '0',
      '--upstream',
      `${url}/v1`,
      '--anthropic-upstream',
      url,
    ];
    const { status, stderr } = spawnSync(process.execPath, [CLI, ...base, ...argsFor(new URL(url).port)], {
      cwd: temporaryFolder(),
      encoding: 'utf8',
      timeout: 60_000,
    });
    expect([status, stderr.trim().split('\n')]).toEqual([1, [expect.stringContaining(message)]]);
  });
});
