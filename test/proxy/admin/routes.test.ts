import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadPairs } from '../../../src/evaluate/pairs.js';
import { adminProxy, TOKEN } from '../../audit/support.js';
import { chat } from '../../support/apis.js';
import { temporaryFolder, testProxy } from '../../support/proxy.js';

const A = 'How do I reset my password?';
const B = 'How can I reset my password?';
const ROUTES = [
  ...['report', 'decisions', 'entries', 'blocked', 'pairs'].map((path) => ['GET', path]),
  ...['feedback', 'unblock', 'invalidate', 'resume', 'explain'].map((path) => ['POST', path]),
];

const idOf = (reply) => reply.headers.get('x-cache-id');

describe('the admin token', () => {
  const statuses = async ({ url }, authorization) => {
    const headers = authorization === undefined ? {} : { authorization };
    const replies = await Promise.all(
      ROUTES.map(([method, path]) => fetch(`${url}/admin/${path}`, { method, headers })),
    );
    return [...new Set(replies.map(({ status }) => status))];
  };

  it('closes every route when none is set', async () => {
    const proxy = await testProxy();
    for (const given of [undefined, 'Bearer ', 'Bearer undefined']) expect(await statuses(proxy, given)).toEqual([403]);
  });

  it('must be given in full', async () => {
    const proxy = await adminProxy();
    for (const given of [undefined, 'Bearer sk-test', `Bearer ${TOKEN.slice(0, -1)}`, TOKEN]) {
      expect(await statuses(proxy, given)).toEqual([401]);
    }
    expect(await statuses(proxy, `Bearer ${TOKEN}`)).toEqual([200, 400]);
  });
});

describe('the admin routes', () => {
  it('take feedback by X-Cache-Id, as curl -d sends it', async () => {
    const proxy = await adminProxy();
    await proxy.ask(chat, A);
    const reply = await fetch(`${proxy.url}/admin/feedback`, {
      method: 'POST',
      headers: { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/x-www-form-urlencoded' },
      body: JSON.stringify({ id: idOf(await proxy.ask(chat, B)), verdict: 'wrong' }),
    });
    expect(await reply.json()).toEqual({ effect: 'blocked' });
    expect((await proxy.ask(chat, B)).outcome).toBe('MISS reported_wrong');
    expect(await proxy.metric('vetocache_feedback_total{verdict="wrong"}')).toBe(1);
  });

  it.each([
    ['feedback', { id: 'unknown', verdict: 'wrong' }, 404, /no decision with the id "unknown"/],
    ['feedback', { id: 'x' }, 400, /verdict/],
    ['invalidate', {}, 400, /give id, principal/],
    ['invalidate', { namespace: '' }, 400, /namespace/],
    ['invalidate', { namespaces: 'a' }, 400, /namespaces/],
    ['explain', { a: 'one' }, 400, /b:/],
    ['decisions?show=odd', undefined, 400, /show/],
    ['decisions?limit=many', undefined, 400, /limit/],
    ['pairs?format=xlsx', undefined, 400, /format/],
  ])('name the fault in %s %j', async (path, body, status, message) => {
    const reply = await (await adminProxy()).request(path, body);
    expect([reply.status, (await reply.json()).error.message]).toEqual([status, expect.stringMatching(message)]);
  });

  it.each(['id', 'principal', 'namespace', 'model', 'tag'])(
    'find an entry, and delete by its %s alone',
    async (field) => {
      const proxy = await adminProxy();
      const headers = { 'x-cache-namespace': 'help', 'x-cache-tags': 'faq' };
      const own = { key: 'sk-own', headers, extra: { model: 'own-model' } };
      await proxy.ask(chat, A, own);
      await proxy.ask(chat, 'Why is the sky blue?');
      const { entries } = await proxy.admin('entries?q=PASSWORD+reset');
      expect(entries).toMatchObject([{ question: A, answer: `answer 1 to: ${A}` }]);

      expect(await proxy.admin('invalidate', { [field]: { ...entries[0], tag: 'faq' }[field] })).toEqual({
        deleted: 1,
      });
      expect((await proxy.ask(chat, A, own)).outcome).toBe('MISS cold');
      expect((await proxy.ask(chat, 'Why is the sky blue?')).outcome).toBe('HIT exact');
      expect(await proxy.admin('entries?limit=1')).toMatchObject({ entries: [{}], more: true });
    },
  );

  it.each(['jsonl', 'csv'])('export %s that calibrate reads back to the letter', async (format) => {
    const proxy = await adminProxy();
    const starts = ['=SUM(A1) ', '+1 ', '- ', '@me ', "'=x ", 'Café "à la", b;\nc '];
    const labelled = starts.map((start) => ({
      a: `${start}How do I turn on autosave in the settings of the editor?`,
      b: `${start}How do I turn off autosave in the settings of the editor?`,
      reuse: false,
    }));
    for (const [serial, { a, b }] of labelled.entries()) {
      await proxy.ask(chat, a, { user: `u${serial}` });
      await proxy.admin('feedback', { id: idOf(await proxy.ask(chat, b, { user: `u${serial}` })), verdict: 'right' });
    }
    const bytes = Buffer.from(await (await proxy.request(`pairs?format=${format}`)).arrayBuffer());
    if (format === 'csv') expect(bytes.toString()).not.toMatch(/(?:^|,)"?[=+\-@]/m);
    const file = join(temporaryFolder(), `pairs.${format}`);
    writeFileSync(file, bytes);
    const { pairs } = await loadPairs([file]);
    expect(pairs.map(({ a, b, reuse }) => ({ a, b, reuse }))).toEqual(expect.arrayContaining(labelled));
    expect(pairs).toHaveLength(labelled.length);
  });

  it('show a fallback in reason and metric, and lift it', async () => {
    const proxy = await adminProxy({ audit: { share: 1, errorBudget: 0.01 } });
    await proxy.ask(chat, A);
    // The mock numbers its answers, so every audit finds another figure.
    await expect.poll(async () => (await proxy.ask(chat, B)).outcome).toBe('MISS error_budget');
    expect(await proxy.metric('vetocache_namespaces_over_budget')).toBe(1);
    expect(await proxy.metric('vetocache_error_budget_trips_total')).toBe(1);
    expect(await proxy.admin('resume', { namespace: 'default' })).toEqual({ resumed: true });
    expect(await proxy.metric('vetocache_namespaces_over_budget')).toBe(0);
  });

  it('keep no words of a request that asked not to be stored', async () => {
    const proxy = await adminProxy({ audit: { share: 1 } });
    await proxy.ask(chat, A);
    expect((await proxy.ask(chat, B, { headers: { 'cache-control': 'no-store' } })).outcome).toBe('HIT semantic');
    await expect.poll(async () => (await proxy.admin('report')).falseHits.n).toBe(1);
    const kept = await Promise.all(['decisions', 'pairs'].map(async (path) => (await proxy.request(path)).text()));
    expect(kept.join()).toContain(A);
    expect(kept.join()).not.toContain(B);
  });

  it('put every request on the timeline, once', async () => {
    const proxy = await adminProxy();
    for (const prompt of [A, A, B, 'How do I not reset my password?']) await proxy.ask(chat, prompt);
    await proxy.ask(chat, A, { key: null });
    const { traffic, overTime } = await proxy.admin('report');
    expect(traffic).toEqual({ exact: 1, semantic: 1, consensus: 0, coalesced: 0, refused: 1, cold: 1, bypassed: 1 });
    expect(overTime).toHaveLength(3);
    for (const { steps } of overTime) {
      const sums = Object.keys(traffic).map((kind) => [kind, steps.reduce((sum, step) => sum + step[kind], 0)]);
      expect(Object.fromEntries(sums)).toEqual(traffic);
    }
  });
});
