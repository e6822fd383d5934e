// The story of docs/rollout.md, with the command line and the official SDK.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import OpenAI from 'openai';
import { expect, it } from 'vitest';
import { adminOf, TOKEN } from './audit/support.js';
import { type Backend, onEach, pgvector, postgres, redis, sqlite } from './stores/support/servers.js';
import { mockUpstream, spawnProxy, temporaryFolder } from './support/proxy.js';
import { vetocache } from './transfer/support.js';

const MODEL = 'gpt-4o-mini';
const [CAPITAL, RESET, OWN] = [
  'What is the capital of Peru?',
  'How do I reset my router?',
  'How do I close an account?',
];
const [LIMA, RESET_ANSWER] = ['Lima.', 'Open the settings page and follow the reset link.'];
const reworded = (question) => question.toLowerCase().slice(0, -1);

onEach<Backend>([sqlite, redis, postgres, pgvector], (backend) => {
  it('warms, shadows, restarts, serves, erases a user, and moves to another store', async () => {
    const [folder, upstream] = [temporaryFolder(), await mockUpstream()];
    const [store, faq, config] = ['vetocache.db', 'faq.csv', 'vetocache.json'].map((name) => join(folder, name));
    const options = { endUser: { shared: true }, audit: { errorBudget: 0.01 } };
    writeFileSync(config, JSON.stringify({ ...options, store, embedder: 'hashed', upstream: `${upstream.url}/v1` }));
    const serve = async (...flags) => {
      const proxy = await spawnProxy(['--config', config, '--admin-token', TOKEN, ...flags], { upstream });
      const openai = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'sk-test' });
      return {
        ...adminOf(proxy.url),
        async ask(content, user = 'bob') {
          const asking = openai.chat.completions.create({ model: MODEL, messages: [{ role: 'user', content }], user });
          const { data, response } = await asking.withResponse();
          return [response.headers.get('x-cache-reason'), data.choices[0].message.content];
        },
        async stop() {
          proxy.child.kill('SIGTERM');
          expect((await proxy.exited)[0]).toBe(0);
        },
      };
    };

    // 1. Warm.
    writeFileSync(faq, `question,answer\n${CAPITAL},${LIMA}\n${RESET},${RESET_ANSWER}\n`);
    const warmed = await vetocache(['warm', faq, '--config', config, '--model', MODEL, '--key', 'sk-test']);
    expect(warmed.stdout).toContain('Stored 2 answers');
    expect(upstream.calls).toEqual([]);

    // 2. Shadow: every answer is upstream's own.
    const shadow = await serve('--mode', 'shadow');
    const fresh = 'Support can open the settings for you, by phone or by mail.';
    upstream.next({ text: LIMA }, { text: fresh }, { text: fresh });
    expect(await shadow.ask(reworded(CAPITAL))).toEqual(['shadow', LIMA]);
    expect(await shadow.ask(reworded(RESET))).toEqual(['shadow', fresh]);
    await shadow.ask(RESET.toLowerCase(), 'ann');
    const measured = { traffic: { semantic: 3 }, falseHits: { k: 0, n: 3, unsure: 2 } };
    await expect.poll(() => shadow.admin('report'), { timeout: 10_000 }).toMatchObject(measured);

    // 3. Restart.
    await shadow.stop();
    const serving = await serve();
    expect(await serving.admin('report')).toMatchObject({ ...measured, mode: 'serve', shadow: { requests: 3 } });

    // 4. Serve.
    expect(await serving.ask(CAPITAL)).toEqual(['exact', LIMA]);
    expect(await serving.ask(reworded(CAPITAL))).toEqual(['semantic', LIMA]);
    const [, annsAnswer] = await serving.ask(OWN, 'ann');
    expect(await serving.ask(OWN, 'ann')).toEqual(['exact', annsAnswer]);
    expect(upstream.calls).toHaveLength(4);
    const { savings, shadow: wouldBe } = await serving.admin('report');
    expect(savings.pricing).toBe('priced');
    expect(savings.dollarsSaved).toBeGreaterThan(wouldBe.dollarsSaved);

    // 5. Erase a user: her answer, and her row from before the restart.
    expect(await serving.admin('invalidate', { user: 'ann' })).toMatchObject({ deleted: 2 });
    const { decisions } = await serving.admin('decisions?show=unsure');
    expect(decisions).toMatchObject([{ question: reworded(RESET) }]);
    expect(await serving.admin('feedback', { id: decisions[0].id, verdict: 'wrong' })).toEqual({ effect: 'blocked' });
    await serving.stop();

    // 6. Export, and import on another store.
    const { stdout: lines } = await vetocache(['export', '--config', config]);
    for (const erased of [OWN, annsAnswer, RESET.toLowerCase()]) expect(lines).not.toContain(erased);
    const other = await backend().fresh();
    expect((await vetocache(['import', '-', '--store', other], { input: lines })).code).toBe(0);
    const moved = await serve('--store', other);
    expect((await moved.admin('report')).falseHits).toMatchObject({ k: 1, n: 3 });
    expect(await moved.ask(reworded(CAPITAL))).toEqual(['semantic', LIMA]);
    expect((await moved.ask(reworded(RESET)))[0]).toBe('reported_wrong');
    expect(await moved.ask(OWN, 'ann')).not.toContain(annsAnswer);
  }, 120_000);
});
