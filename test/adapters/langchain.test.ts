import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, HumanMessage, ToolMessage } from '@langchain/core/messages';
import { AzureChatOpenAI, ChatOpenAI } from '@langchain/openai';
import { describe, expect, it } from 'vitest';
import { LangChainCache } from '../../src/library/adapters/langchain.js';
import { testCache } from '../policies/support.js';
import { mockUpstream } from '../support/proxy.js';

const ASKED = 'What does the abbreviation AAPL stand for?';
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

/** Like `ChatOllama` and others, it does not tell a cache which model it is. */
class NamelessModel extends BaseChatModel {
  calls = 0;
  constructor(cache, fields) {
    super({ cache });
    this.fields = fields;
  }
  _llmType() {
    return 'ollama';
  }
  async _generate() {
    this.calls++;
    return { generations: [{ text: this.fields.content, message: new AIMessage(this.fields) }] };
  }
}

describe('a model that LangChain does not name', () => {
  it('is not cached, with one notice, until the caller names it', async () => {
    const notices = [];
    const cache = await testCache({ onNotice: (notice) => notices.push(notice) });
    const ask = async (content, model) =>
      (await new NamelessModel(new LangChainCache(cache, { principal: 'acme', model }), { content }).invoke(ASKED))
        .text;
    expect([await ask('llama'), await ask('qwen')]).toEqual(['llama', 'qwen']);
    expect(notices).toEqual([expect.stringContaining('which ollama model')]);
    expect([await ask('a', 'llama'), await ask('b', 'qwen'), await ask('c', 'llama')]).toEqual(['a', 'b', 'a']);
  });

  it('may be an Azure deployment', async () => {
    const { cache, upstream } = await setUp();
    for (const name of ['blue', 'green']) {
      await new AzureChatOpenAI({
        azureOpenAIApiKey: 'key',
        azureOpenAIEndpoint: upstream.url,
        azureOpenAIApiVersion: '2024-10-21',
        azureOpenAIApiDeploymentName: name,
        cache: new LangChainCache(cache, { principal: 'acme' }),
      }).invoke(ASKED);
    }
    expect(upstream.calls).toHaveLength(2);
  });

  const call = { id: 'a', name: 'get_price', args: { id: 'AAPL' } };
  it.each([
    [{ content: 'Tim', response_metadata: { done_reason: 'length' } }, 2],
    [
      {
        content: '',
        tool_calls: [call],
        additional_kwargs: { __gemini_function_call_thought_signatures__: { a: 's' } },
      },
      2,
    ],
    [{ content: '', tool_calls: [call] }, 1],
  ])('that answers %j is called %i times for a repeat', async (fields, calls) => {
    const model = new NamelessModel(new LangChainCache(await testCache(), { principal: 'acme', model: 'm' }), fields);
    for (const _ of [1, 2]) await model.invoke(ASKED, { tools: offer('get_price') });
    expect(model.calls).toBe(calls);
  });
});

describe('LangChainCache', () => {
  it.each([
    [{ model: 'sonar' }, 2],
    [{ modelKwargs: { enable_search: true } }, 2],
    [{ temperature: 1.2 }, 2],
    [{ temperature: 0.7, user: 'ann' }, 2],
    [{ temperature: 0.7 }, 1],
    [{ modelKwargs: { response_format: { type: 'json_object' } } }, 2],
    [{ temperature: 0, stopSequences: ['a,b:"', 'undefined'] }, 1],
  ])('with %j, calls the model %i times for a repeat in prose', async (settings, calls) => {
    const { model, upstream } = await setUp();
    for (const _ of [1, 2]) await model(settings).invoke(ASKED);
    expect(upstream.calls).toHaveLength(calls);
  });

  it('serves a rewording, and not a near miss, another history or another model', async () => {
    const { model, upstream, cache } = await setUp();
    const first = await model().invoke(ASKED);
    const hit = await model().invoke('what does the abbreviation AAPL stand for, please');
    expect([hit.text, hit.response_metadata.vetocache.reason]).toEqual([first.text, 'semantic']);
    await model().invoke('What does the abbreviation TSLA stand for?');
    await model().invoke([
      ['system', 'Be brief.'],
      ['human', ASKED],
    ]);
    await model().invoke([
      ['human', 'Hello, I trade in Tokyo'],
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
            { type: 'text', text: 'Explain how the machine in this drawing works.' },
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
