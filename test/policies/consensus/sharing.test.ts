import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { APIS, chat } from '../../support/apis.js';
import { temporaryFolder, testProxy } from '../../support/proxy.js';
import { classifier, embedder, LOOSE, SYSTEM, served, tickets } from './support.js';

afterEach(() => vi.restoreAllMocks());

describe('the evidence for consensus', () => {
  it('survives a restart', async () => {
    const options = { ...LOOSE, store: join(temporaryFolder(), 'cache.db') };
    const first = await classifier(options);
    await first.run(250);
    const before = await first.scope();
    await first.cache.close();

    const second = await classifier(options);
    expect(await second.scope()).toEqual(before);
    expect(served(await second.run(10)).length).toBeGreaterThan(6);
  });

  it('adds up the trials of replicas, none of which has enough alone', async () => {
    const options = { ...LOOSE, store: join(temporaryFolder(), 'cache.db') };
    const replicas = [await classifier(options), await classifier(options), await classifier(options)];
    await Promise.all(replicas.map(({ run }) => run(70)));
    const [{ run, scope }] = replicas;
    await vi.waitFor(async () => expect((await scope()).requests).toBeGreaterThan(170), 10_000);
    expect((await scope()).requests).toBeLessThan(260);
    expect(served(await run(10)).length).toBeGreaterThan(6);
  });
});

describe('consensus through the proxy', () => {
  async function sendTickets(api, extra) {
    const proxy = await testProxy({ embedder, ...LOOSE });
    const next = tickets();
    const hits = [];
    for (let sent = 0; sent < 180; sent++) {
      const { text, topic } = next();
      proxy.upstream.respond = () => ({ text: topic });
      const reply = await proxy.ask(api, text, { system: SYSTEM, extra, stream: sent % 2 === 0 });
      expect(reply.text).toBe(topic);
      if (reply.outcome === 'HIT consensus') hits.push(reply);
    }
    return hits;
  }

  it.each(APIS)('serves $name, streamed or not', async (api) => {
    expect((await sendTickets(api)).length).toBeGreaterThan(20);
  });

  it('serves no request that offers a tool', async () => {
    const tools = [{ type: 'function', function: { name: 'refund', parameters: { type: 'object' } } }];
    expect(await sendTickets(chat, { tools })).toEqual([]);
  });
});
