import { expect, it } from 'vitest';
import { chat } from '../support/apis.js';
import { spawnProxy } from '../support/proxy.js';

const QUESTION = 'What is the capital of Peru?';

/** Stops the proxy at once, so that the last lines are those that its exit flushed. */
async function linesAtExit(proxy) {
  proxy.child.kill('SIGTERM');
  expect((await proxy.exited)[0]).toBe(0);
  const lines = proxy.output().split('\n');
  return lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
}

it.each(['1', '2'])('writes a line for each request, and no secret, with %s workers', async (workers) => {
  const proxy = await spawnProxy(['--workers', workers, '--profile', 'exact']);
  const model = 'a "quoted"\nmodel';
  const options = { key: 'sk-secret', path: `${chat.path}?key=in-the-query`, extra: { model } };
  const replies = [await proxy.ask(chat, QUESTION, options)];
  await proxy.health();
  replies.push(...(await Promise.all(Array.from({ length: 50 }, () => proxy.ask(chat, QUESTION, options)))));
  replies.push(await proxy.ask(chat, QUESTION, { ...options, key: null, stream: true }));

  const lines = await linesAtExit(proxy);
  expect(lines).toHaveLength(replies.length);
  for (const { headers, outcome } of replies) {
    const [cache, reason] = outcome.split(' ');
    const line = lines.find(({ id }) => id === headers.get('x-cache-id'));
    expect(line).toMatchObject({ level: 30, route: `POST ${chat.path}`, status: 200, cache, reason, model });
    expect([line.ms, line.time].map(Number.isFinite)).toEqual([true, true]);
  }
  expect(proxy.output()).not.toMatch(/sk-secret|in-the-query|Peru/);
});

it('keeps to failures at the level warn', async () => {
  const proxy = await spawnProxy(['--log-level', 'warn', '--profile', 'exact']);
  proxy.upstream.next({ status: 500, json: {} });
  for (let count = 0; count < 3; count++) await proxy.ask(chat, QUESTION);
  await proxy.ask(chat, QUESTION, { path: '/sk-secret' });
  expect(await linesAtExit(proxy)).toMatchObject([
    { level: 50, status: 500, cache: 'MISS' },
    { level: 40, status: 404, route: 'POST *' },
  ]);
});

it('serves on, and still exits, while nobody reads its output', async () => {
  const proxy = await spawnProxy(['--profile', 'exact']);
  proxy.child.stdout.pause();
  const options = { extra: { model: 'm'.repeat(200) } };
  for (let round = 0; round < 20; round++)
    await Promise.all(Array.from({ length: 50 }, () => proxy.ask(chat, QUESTION, options)));
  expect((await proxy.ask(chat, QUESTION, options)).outcome).toBe('HIT exact');
  proxy.child.kill('SIGTERM');
  await expect.poll(() => proxy.child.exitCode, { timeout: 20_000 }).toBe(0);
  proxy.child.stdout.resume();
});

it('refuses a level that does not exist', async () => {
  await expect(spawnProxy(['--log-level', 'loud'])).rejects.toThrow('logLevel');
});
