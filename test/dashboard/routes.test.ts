import { expect, it } from 'vitest';
import { adminProxy } from '../audit/support.js';
import { type Backend, onEach, pgvector, postgres, redis } from '../stores/support/servers.js';
import { chat } from '../support/apis.js';
import { mockUpstream } from '../support/proxy.js';
import { answerUnclearly, askInTurn, PATIENCE, pair } from './support.js';

const [A, B] = pair();
const queueOf = (proxy) => proxy.admin('decisions?show=unsure&order=oldest');

it('leaves for review only what the judge could not decide', async () => {
  const endpoint = await mockUpstream();
  endpoint.next({ text: 'different' }, { text: 'unsure' });
  const proxy = await adminProxy({ audit: { share: 1, judge: { url: `${endpoint.url}/v1`, model: 'judge-test' } } });
  answerUnclearly(proxy);
  await askInTurn(proxy, [A, B, ...pair(8)]);
  await expect
    .poll(() => queueOf(proxy), PATIENCE)
    .toMatchObject({ waiting: 1, decisions: [{ question: pair(8)[1] }] });
  expect((await proxy.admin('decisions?show=wrong')).decisions).toMatchObject([
    { question: B, blocked: false, comparison: { by: 'judge', agreement: 'different' } },
  ]);
  expect(await proxy.admin('report')).toMatchObject({
    falseHits: { k: 1, n: 2, unsure: 1 },
    savings: { judgeCalls: 2 },
  });
  expect(await proxy.admin('blocked')).toEqual({ pairs: [], total: 0 });
});

it('does not ask again about a pair that has had its verdict', async () => {
  const proxy = await adminProxy({ audit: { share: 1 } });
  answerUnclearly(proxy);
  const hit = await askInTurn(proxy, [A, B]);
  await proxy.admin('feedback', { id: hit.headers.get('x-cache-id'), verdict: 'right' });
  await askInTurn(proxy, [B]);
  await expect.poll(async () => (await proxy.admin('report')).falseHits, PATIENCE).toMatchObject({ n: 2, unsure: 0 });
  expect(await queueOf(proxy)).toEqual({ decisions: [], waiting: 0 });
});

it('spells out the tool calls of a row and of an entry', async () => {
  const proxy = await adminProxy({ tools: { get_price: 'read' }, audit: { exactShare: 1 } });
  const calling = (ticker) => ({ toolCalls: [{ name: 'get_price', args: { ticker } }] });
  proxy.upstream.next(calling('AAPL'), calling('MSFT'));
  const prompt = 'Who is the head of AAPL?';
  const hit = await askInTurn(proxy, [prompt, prompt], { tools: ['get_price'] });
  const answer = 'get_price({"ticker":"AAPL"})';
  await expect
    .poll(async () => (await proxy.admin('decisions')).decisions[0], PATIENCE)
    .toMatchObject({ answer, comparison: { agreement: 'different', fresh: 'get_price({"ticker":"MSFT"})' } });
  expect((await proxy.admin('entries')).entries).toMatchObject([{ kind: 'decision', answer }]);
  expect(await proxy.admin('feedback', { id: hit.headers.get('x-cache-id'), verdict: 'wrong' })).toEqual({
    effect: 'deleted',
  });
});

it.each([
  [{ decisionLog: { text: false } }, {}],
  [{}, { 'cache-control': 'no-store' }],
])('shows neither context nor answer under %j %j', async (options, headers) => {
  const proxy = await adminProxy(options);
  const system = 'A secret.';
  await proxy.ask(chat, A, { system });
  expect((await proxy.ask(chat, B, { system, headers })).outcome).toBe('HIT semantic');
  expect(JSON.stringify(await proxy.admin('decisions?limit=1'))).not.toMatch(/secret|answer 1/);
});

onEach<Backend>([redis, postgres, pgvector], (backend) => {
  it('reviews, blocks, lists and erases for two replicas from either', async () => {
    const options = { store: await backend().fresh(), audit: { share: 1 }, storeTimeoutMs: 20_000 };
    const one = await adminProxy(options);
    const two = await adminProxy(options, one.upstream);
    const asAnn = { user: 'ann', system: 'Be brief.' };
    answerUnclearly(one);
    await one.ask(chat, A, asAnn);
    await expect.poll(async () => (await two.admin('report')).processes.reporting, PATIENCE).toBe(2);
    for (const proxy of [one, two]) expect((await proxy.ask(chat, B, asAnn)).outcome).toBe('HIT semantic');
    await expect
      .poll(() => queueOf(two), PATIENCE)
      .toMatchObject({ waiting: 1, decisions: [{ times: 2, question: B }] });
    expect((await two.admin('entries')).entries).toMatchObject([{ question: A, context: { system: 'Be brief.' } }]);

    const [{ id, pairId }] = (await queueOf(two)).decisions;
    expect(await two.admin('feedback', { id, verdict: 'wrong' })).toEqual({ effect: 'blocked' });
    expect(await queueOf(one)).toEqual({ decisions: [], waiting: 0 });
    expect((await one.admin('report')).falseHits).toMatchObject({ k: 2, n: 2, unsure: 0 });
    expect(await two.admin('blocked')).toMatchObject({ total: 1, pairs: [{ pairId, a: A, b: B }] });
    expect(await two.admin('feedback', { id, verdict: 'right' })).toEqual({ effect: 'noted', unblocked: true });
    expect(await one.admin('unblock', { pairId })).toEqual({ unblocked: false });

    await two.admin('invalidate', { user: 'ann' });
    expect(await one.admin('entries')).toEqual({ entries: [], more: false });
    await expect.poll(() => one.admin('decisions'), PATIENCE).toEqual({ decisions: [], waiting: 0 });
  });
});
