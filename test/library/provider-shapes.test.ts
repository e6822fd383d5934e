import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { outcome, testCache } from '../audit/support.js';
import { APIS } from '../support/apis.js';
import { latch } from '../support/upstream.js';
import { spell } from '../support/wire-formats.js';

const QUESTION = 'How do I make lentil soup?';
const REQUEST = { principal: 'acme', prompt: QUESTION };
const REFUND = { text: '', toolCalls: [{ name: 'refund', args: { order: 7 } }] };
const showing = (url) => [{ role: 'user', content: [{ type: 'image_url', image_url: { url } }] }];

/** Two requests at once, the second of which could share the first one's call. */
async function together(send, made) {
  const held = latch();
  let calls = 0;
  const produce = async () => {
    calls++;
    await held.promise;
    return made;
  };
  const sent = [send(produce), send(produce)];
  setTimeout(held.open, 50);
  return { outcomes: (await Promise.all(sent)).map(outcome), calls };
}

function chunksOf(api, reply) {
  const { frames } = spell(api, { serial: 1, ...reply }, {});
  return [...frames.join('').matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));
}

/** What a second caller reads, who has joined a stream of `chunks`. Its own call would give `['its own']`. */
async function followed(chunks) {
  const { cache } = await testCache();
  const held = latch();
  const leader = await cache.wrapStream(REQUEST, async function* () {
    await held.promise;
    yield* chunks;
  });
  const follower = await cache.wrapStream(REQUEST, async function* () {
    yield 'its own';
  });
  held.open();
  expect(await Readable.from(leader.stream).toArray()).toEqual(chunks);
  return Readable.from(follower.stream).toArray();
}

describe('a context', () => {
  it.each([
    [{ model: 'sonar-pro' }, 'BYPASS hosted_tool'],
    [{ model: 'qwen', settings: { enable_search: true } }, 'BYPASS hosted_tool'],
    [{ tools: [{ type: 'web_search' }] }, 'BYPASS hosted_tool'],
    [{ config: { tools: [{ googleSearch: {} }] } }, 'BYPASS hosted_tool'],
    [{ model: '@preset/support' }, 'BYPASS server_state'],
    [{ messages: showing('https://example.invalid/camera.png') }, 'BYPASS server_state'],
    [{ options: { temperature: 1.2 } }, 'BYPASS temperature'],
    [{ temperature: 0.7, metadata: { user_id: 'ann' } }, 'BYPASS regenerate'],
    [{ text: { format: { type: 'json_object' } } }, 'MISS cold'],
    [{ format: 'json' }, 'MISS cold'],
    [{ config: { responseMimeType: 'application/json' } }, 'MISS cold'],
    [{ model: 'sonnet', base_url: 'https://example.invalid', format: { style: 'bullets' } }, 'HIT exact'],
    [{ tools: [{ type: 'function', name: 'find' }], messages: showing('data:image/png;base64,AA==') }, 'HIT exact'],
  ])('of %j makes a repeat in prose a %s', async (context, expected) => {
    const { ask } = await testCache();
    await ask(QUESTION, 'Boil them.', { context });
    expect(outcome(await ask(QUESTION, 'Boil them.', { context }))).toBe(expected);
  });

  it.each([
    ['sonar', false, 2],
    ['sonnet', true, 1],
  ])('that names %s is stored: %s, and two at once make %i calls', async (model, stored, calls) => {
    const { cache } = await testCache();
    const request = { ...REQUEST, context: { model } };
    expect((await together((produce) => cache.wrap(request, produce), 'Boil them.')).calls).toBe(calls);
    expect(await cache.set(request, 'Boil them.')).toBe(stored);
    expect(await cache.setDecision({ ...request, tools: [] }, { calls: [], output: 'Boil them.' })).toBe(stored);
  });
});

describe.each(APIS)('a response of $name', ({ name }) => {
  it.each([
    [{ text: 'Boil them.' }, true],
    [{ text: 'Boil', finish: 'length' }, false],
    [{ text: 'No.', finish: 'refusal' }, false],
    [{ text: ' ' }, false],
    [REFUND, false],
  ])('with %j is stored, whole or in chunks: %s', async (reply, stored) => {
    const { cache } = await testCache();
    const { json } = spell(name, { serial: 1, ...reply }, {});
    expect(await cache.set(REQUEST, JSON.parse(JSON.stringify(json)))).toBe(stored);

    const chunks = chunksOf(name, reply);
    let status: string;
    for (const _ of [1, 2]) {
      const result = await cache.wrapStream(REQUEST, async function* () {
        yield* chunks;
      });
      const received = [];
      for await (const chunk of result.stream) received.push(chunk);
      expect(received).toEqual(chunks);
      status = result.status;
    }
    expect(status).toBe(stored ? 'HIT' : 'MISS');
  });

  it('is shared in chunks only while it calls no tool', async () => {
    const prose = chunksOf(name, { text: 'Boil them.' });
    expect(await followed(prose)).toEqual(prose);
    expect(await followed(chunksOf(name, REFUND))).toEqual(['its own']);
    const late = followed(chunksOf(name, { ...REFUND, text: 'I will refund it.' }));
    await expect(late).rejects.toMatchObject({ code: 'SHARED_TOOL_CALL' });
  });

  it('that calls a tool is not shared', async () => {
    const { cache } = await testCache();
    const { json } = spell(name, { serial: 1, ...REFUND }, {});
    const { outcomes, calls } = await together((produce) => cache.wrap(REQUEST, produce), json);
    expect([outcomes, calls]).toEqual([['MISS cold', 'BYPASS side_effect'], 2]);
  });
});

it.each([
  [{ text: 'Boil', finishReason: 'length' }, false],
  [{ text: '', toolCalls: [{ toolName: 'refund', input: {} }] }, false],
  [{ message: { role: 'assistant', content: 'Boil' }, done_reason: 'length' }, false],
  [{ role: 'assistant', content: null, tool_calls: [{ function: { name: 'refund', arguments: '{}' } }] }, false],
  [{ text: 'Boil them.', toolCalls: [], finishReason: 'stop' }, true],
  [{ choices: [{ message: { content: 'Boil them.' } }] }, true],
  [{ choices: ['red', 'green'], message: 'Pick one.' }, true],
])('the value %j is stored: %s', async (value, stored) => {
  const { cache } = await testCache();
  expect(await cache.set(REQUEST, value)).toBe(stored);
});

describe.each([
  ['the AI SDK', [{ type: 'start' }, { type: 'tool-input-start' }], [{ type: 'text-delta', text: 'Boil them.' }]],
  [
    'Ollama',
    [{ message: { role: 'assistant', content: '', tool_calls: [{ function: { name: 'refund' } }] } }],
    [{ message: { role: 'assistant', content: 'Boil them.', tool_calls: [] } }],
  ],
  [
    'Gemini',
    [{ candidates: [{ content: { parts: [{ functionCall: { name: 'refund' } }] } }] }],
    [{ candidates: [{ content: { parts: [{ text: 'Boil them.' }] } }] }],
  ],
])('chunks from %s', (_source, calling, prose) => {
  it('are shared unless they call a tool', async () => {
    expect([await followed(calling), await followed(prose)]).toEqual([['its own'], prose]);
  });

  it.each([
    [calling, 'MISS'],
    [prose, 'HIT'],
  ])('are stored unless they call a tool', async (chunks, status) => {
    const { cache } = await testCache();
    const send = () => cache.wrapStream(REQUEST, () => Readable.from(chunks));
    await Readable.from((await send()).stream).toArray();
    expect((await send()).status).toBe(status);
  });
});

it.each([
  [[{ name: 'refund', args: {} }], 2],
  [[], 1],
])("a class's instance with the tool calls %j takes, for two callers, %i calls", async (tool_calls, calls) => {
  const { cache } = await testCache();
  const message = Object.assign(new (class AIMessage {})(), { content: 'Done.', tool_calls });
  expect((await together((produce) => cache.wrap(REQUEST, produce), message)).calls).toBe(calls);
});

describe('a decision', () => {
  it.each([
    ['refund', 'BYPASS side_effect'],
    ['find', 'COALESCED in_flight'],
  ])('that calls %s, where only find is offered, gives a second caller %s', async (tool, expected) => {
    const { cache } = await testCache({ tools: { find: 'read' } });
    const send = (ask) => cache.decide({ ...REQUEST, tools: ['find'] }, ask);
    expect((await together(send, { calls: [{ tool, args: {} }] })).outcomes[1]).toBe(expected);
  });

  it.each([
    [{ dish: 'soup' }, true],
    [{ dish: 'lentil' }, false],
    [{ dish: ['soup'] }, false],
  ])("with the arguments %j is kept, by its tool's schema: %s", async (args, kept) => {
    const { cache } = await testCache({ tools: { find: 'read' } });
    const tools = [{ name: 'find', parameters: { type: 'object', properties: { dish: { enum: ['soup', 'stew'] } } } }];
    expect(await cache.setDecision({ ...REQUEST, tools }, { calls: [{ tool: 'find', args }] })).toBe(kept);
  });
});
