import { HumanMessage, ToolMessage } from '@langchain/core/messages';
import { ChatOpenAI } from '@langchain/openai';
import { describe, expect, it } from 'vitest';
import { LangChainCache } from '../../src/library/adapters/langchain.js';
import { testCache } from '../policies/support.js';
import { mockUpstream } from '../support/proxy.js';

const ASKED = 'Who is the head of AAPL?';
const offer = (name) => [{ type: 'function', function: { name, parameters: { type: 'object', properties: {} } } }];

async function setUp() {
  const [cache, upstream] = [await testCache(), await mockUpstream()];
  const model = (more = {}) =>
    new ChatOpenAI({
      model: 'gpt-test',
      apiKey: 'sk-test',
      configuration: { baseURL: `${upstream.url}/v1` },
      cache: new LangChainCache(cache, { principal: 'acme' }),
      ...more,
    });
  return { cache, upstream, model };
}

describe('LangChainCache', () => {
  it('serves a rewording, and not a near miss, another history or another model', async () => {
    const { model, upstream, cache } = await setUp();
    const first = await model().invoke(ASKED);
    const hit = await model().invoke("who's the head of AAPL");
    expect([hit.text, hit.response_metadata.vetocache.reason]).toEqual([first.text, 'semantic']);
    await model().invoke('Who is the head of TSLA?');
    await model().invoke([
      ['system', 'Be brief.'],
      ['human', ASKED],
    ]);
    await model().invoke([
      ['human', 'Hello'],
      ['ai', 'Hi'],
      ['human', ASKED],
    ]);
    await model({ model: 'gpt-other' }).invoke(ASKED);
    expect(upstream.calls).toHaveLength(5);
    expect(await cache.invalidate({ model: 'gpt-other' })).toBe(1);
  });

  it.each([
    ['get_price', 2],
    ['trade', 3],
  ])('makes two runs with %s in %i model calls', async (name, calls) => {
    const { model, upstream } = await setUp();
    upstream.respond = ({ body }) =>
      body.messages.length > 1 ? { text: 'Tim Cook' } : { toolCalls: [{ name, args: { id: 'AAPL' } }] };
    const agent = model().bindTools(offer(name));
    const run = async () => {
      const decision = await agent.invoke(ASKED);
      const [{ id }] = decision.tool_calls;
      const { text } = await agent.invoke([new HumanMessage(ASKED), decision, new ToolMessage('Cook', id)]);
      return { id, text };
    };
    const [first, second] = [await run(), await run()];
    expect(second).toEqual({ id: expect.not.stringMatching(first.id), text: 'Tim Cook' });
    expect(upstream.calls).toHaveLength(calls);
  });

  it.each(['length', 'refusal'])('does not store an answer that ends in %s', async (finish) => {
    const { model, upstream } = await setUp();
    upstream.next({ finish });
    await model().invoke(ASKED);
    expect((await model().invoke(ASKED)).text).toMatch(/^answer 2/);
  });

  it('leaves attachments alone, since it is not shown them', async () => {
    const { model, upstream } = await setUp();
    for (const url of ['data:image/png;base64,AA==', 'data:image/png;base64,AQ==']) {
      await model().invoke([
        new HumanMessage({
          content: [
            { type: 'text', text: 'What is this?' },
            { type: 'image_url', image_url: { url } },
          ],
        }),
      ]);
    }
    expect(upstream.calls).toHaveLength(2);
  });

  it('needs a principal', async () => {
    const { cache } = await setUp();
    expect(() => new LangChainCache(cache, {})).toThrow(/principal/);
  });
});
