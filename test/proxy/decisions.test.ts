import { describe, expect, it, vi } from 'vitest';
import { blindEmbedder, pricesOf, rewordedPrice, TOOLS } from '../policies/support.js';
import { APIS, responses } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const ASKED = 'Who is the head of AAPL?';
const tools = ['get_price', 'get_history'];
const calling = (name, ticker = 'AAPL') => ({ toolCalls: [{ name, args: { ticker } }] });
const agentProxy = (options) => testProxy({ embedder: blindEmbedder, threads: 1, tools: TOOLS, ...options });
const idsIn = ({ body }) => [...new Set(body.match(/(?<="(?:id|call_id)":")(?:call|toolu)_\w+/g))];

/** The request that follows a call to get_price. */
function secondTurn({ name }, id, result) {
  const user = { role: 'user', content: ASKED };
  const spelled = { name: 'get_price', arguments: '{"ticker":"AAPL"}' };
  const turns = {
    chat: [
      { role: 'assistant', content: null, tool_calls: [{ id, type: 'function', function: spelled }] },
      { role: 'tool', tool_call_id: id, content: result },
    ],
    responses: [
      { type: 'function_call', call_id: id, ...spelled },
      { type: 'function_call_output', call_id: id, output: result },
    ],
    messages: [
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'get_price', input: { ticker: 'AAPL' } }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: result }] },
    ],
  };
  return { tools, extra: { [name === 'responses' ? 'input' : 'messages']: [user, ...turns[name]] } };
}

describe.each(APIS)('$name', (api) => {
  it.each([false, true])('replays a call with a fresh id each time (stream: %s)', async (stream) => {
    const proxy = await agentProxy();
    proxy.upstream.next(calling('get_price'));
    const replies = [];
    for (const streamed of [!stream, stream, stream])
      replies.push(await proxy.ask(api, ASKED, { tools, stream: streamed }));
    expect(replies.map(({ outcome }) => outcome)).toEqual(['MISS cold', 'HIT exact', 'HIT exact']);
    expect(replies.map((reply) => idsIn(reply).length)).toEqual([1, 1, 1]);
    expect(new Set(replies.flatMap(idsIn)).size).toBe(3);
    expect(replies[1].body).toMatch(/get_price.*AAPL/s);
  });

  it('replays a two-step exchange whatever its ids, and never the first step for the second', async () => {
    const proxy = await agentProxy();
    proxy.upstream.next(calling('get_price'), { text: 'Tim Cook' });
    const exchange = async (result) => {
      const first = await proxy.ask(api, ASKED, { tools });
      const second = await proxy.ask(api, ASKED, secondTurn(api, idsIn(first)[0], result));
      return [first.outcome, second.outcome, second.text];
    };
    expect(await exchange('190')).toEqual(['MISS cold', 'MISS cold', 'Tim Cook']);
    expect(await exchange('190')).toEqual(['HIT exact', 'HIT exact', 'Tim Cook']);
    expect((await exchange('191'))[1]).toBe('MISS cold');
  });

  it.each([10, 300_000])('does not replay the step just made, after a result of %i bytes', async (length) => {
    const proxy = await agentProxy();
    proxy.upstream.respond = () => calling('get_price');
    const turn = secondTurn(api, 'call_a', 'x'.repeat(length));
    await proxy.ask(api, ASKED, turn);
    expect((await proxy.ask(api, ASKED, turn)).outcome).toBe('MISS repeated_step');
  });

  it('replays by consensus, without the prose said about another wording', async () => {
    const proxy = await agentProxy();
    proxy.upstream.respond = () => ({ ...calling('get_price'), text: 'One moment' });
    for (const prompt of pricesOf('AAPL')) await proxy.ask(api, prompt, { tools });
    const replay = await proxy.ask(api, rewordedPrice('AAPL'), { tools });
    expect(replay.outcome).toBe('HIT semantic');
    expect(replay.body).not.toContain('One moment');
    expect(idsIn(replay)).toHaveLength(1);
    expect((await proxy.ask(api, rewordedPrice('TSLA'), { tools })).outcome).toBe('MISS veto:entity');
  });

  it('never replays an external write', async () => {
    const proxy = await agentProxy();
    proxy.upstream.respond = () => calling('trade');
    const ask = () => proxy.ask(api, 'Buy AAPL', { tools: ['get_price', 'trade'] });
    await Promise.all([ask(), ask()]);
    expect((await ask()).outcome).toBe('MISS side_effect');
    expect(proxy.upstream.calls).toHaveLength(3);
  });

  it('gives callers that share one call an id each', async () => {
    const proxy = await agentProxy();
    const held = latch();
    proxy.upstream.next({ ...calling('get_price'), before: held.promise });
    const pending = [proxy.ask(api, ASKED, { tools, stream: true })];
    await vi.waitFor(() => expect(proxy.upstream.calls).toHaveLength(1));
    pending.push(...[true, false].map((stream) => proxy.ask(api, ASKED, { tools, stream })));
    await vi.waitFor(async () => expect(await proxy.metric('vetocache_coalesced_total')).toBe(2));
    held.open();
    const ids = (await Promise.all(pending)).flatMap(idsIn);
    expect([ids.length, new Set(ids).size]).toEqual([3, 3]);
  });

  it.each([
    [calling('get_price', 'TSLA'), [1]],
    [{ text: 'Not with this tool.' }, [1, 2]],
    [{ status: 400, json: { error: {} } }, [1, 2]],
  ])('guides a streamed request whose short form gets %j', async (first, offered) => {
    const proxy = await agentProxy({ replay: { guided: true } });
    proxy.upstream.respond = ({ prompt }) => calling('get_price', /[A-Z]{4}/.exec(prompt)[0]);
    for (const prompt of pricesOf('AAPL')) await proxy.ask(api, prompt, { tools });
    proxy.upstream.calls.length = 0;
    proxy.upstream.next(first);
    const reply = await proxy.ask(api, rewordedPrice('TSLA'), { tools, stream: true });
    expect(reply).toMatchObject({ status: 200, outcome: 'MISS guided', text: '' });
    expect(idsIn(reply)).toHaveLength(1);
    expect(proxy.upstream.calls.map(({ body }) => body.tools.length)).toEqual(offered);
  });
});

it('lets a stored response be continued after its call was replayed', async () => {
  const proxy = await agentProxy();
  proxy.upstream.next(calling('get_price'));
  const ask = () => proxy.ask(responses, ASKED, { tools, extra: { store: true } });
  const [original, replayed] = [idsIn(await ask())[0], await ask()];
  const [fresh] = idsIn(replayed);
  expect(fresh).not.toBe(original);
  const input = [{ type: 'function_call_output', call_id: fresh, output: `é ${fresh}` }];
  await proxy.ask(responses, '', { tools, extra: { store: true, previous_response_id: replayed.json.id, input } });
  expect(proxy.upstream.calls.at(-1).body.input).toEqual([{ ...input[0], call_id: original }]);
});
