import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually } from '../stores/support/programs.js';
import { chat } from '../support/apis.js';
import { spawnProxy, temporaryFolder } from '../support/proxy.js';

it.each(['1', '2'])(
  'takes new tool effects on SIGHUP, and keeps the old if the file is bad, with %s workers',
  async (count) => {
    const config = join(temporaryFolder(), 'config.json');
    const declare = (effect: string) => writeFileSync(config, JSON.stringify({ tools: { restart: effect } }));
    declare('read');
    const proxy = await spawnProxy(['--config', config, '--workers', count]);
    proxy.upstream.respond = () => ({ toolCalls: [{ name: 'restart', args: {} }] });
    const ask = async () => (await proxy.ask(chat, 'Restart the server', { tools: ['restart'] })).outcome;
    await ask();

    declare('reed');
    proxy.child.kill('SIGHUP');
    await eventually(() => expect(proxy.output()).toMatch(/kept the old options.*tools\.restart/s));
    expect(await ask()).toBe('HIT exact');

    declare('external_write');
    proxy.child.kill('SIGHUP');
    await eventually(() => expect(proxy.output()).toContain('reloaded'));
    // Every worker reports its metrics only after it has read the message before.
    await proxy.metric('vetocache_entries');
    expect(await Promise.all([ask(), ask(), ask(), ask()])).toEqual(Array(4).fill('MISS side_effect'));
  },
);

it.each(['1', '2'])('takes new policies on SIGHUP, and keeps the old if one is bad, with %s workers', async (count) => {
  const config = join(temporaryFolder(), 'config.json');
  const write = (...policies: object[]) => writeFileSync(config, JSON.stringify({ profile: 'exact', policies }));
  write();
  const proxy = await spawnProxy(['--config', config, '--workers', count]);
  const ask = async () => (await proxy.ask(chat, 'What is the capital of Peru?')).outcome;
  await ask();

  write({ match: {}, cache: false }, { match: { modle: '*' } });
  proxy.child.kill('SIGHUP');
  await eventually(() => expect(proxy.output()).toMatch(/kept the old options.*policies\[1\]\.match/s));
  expect(await ask()).toBe('HIT exact');

  write({ match: { model: 'gpt-*' }, cache: false });
  proxy.child.kill('SIGHUP');
  await eventually(() => expect(proxy.output()).toContain('reloaded'));
  await proxy.metric('vetocache_entries');
  expect(await Promise.all([ask(), ask(), ask(), ask()])).toEqual(Array(4).fill('BYPASS policy'));
});
