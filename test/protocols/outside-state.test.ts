import { describe, expect, it } from 'vitest';
import { PROTOCOLS } from '../../src/protocols/index.js';
import { APIS, chat, messages, responses } from '../support/apis.js';

const read = (api, extra) => PROTOCOLS[api.name].read({ ...api.body('Hello', {}), ...extra }, {});
const saying = (api, part) => ({ [api === responses ? 'input' : 'messages']: [{ role: 'user', content: [part] }] });

describe.each(APIS)('$name', (api) => {
  it.each([
    ...['sonar', 'perplexity/sonar-pro', 'groq/compound', 'compound-beta', 'a/b:online', 'a/b:online:nitro'].map(
      (model) => [{ model }, 'hosted_tool'],
    ),
    [{ models: ['a/b', 'sonar'] }, 'hosted_tool'],
    [{ enable_search: true }, 'hosted_tool'],
    [{ plugins: [{ id: 'web' }] }, 'hosted_tool'],
    [{ web_search_options: {} }, 'hosted_tool'],
    [{ extra_body: { google: { tools: [{ google_search: {} }] } } }, 'hosted_tool'],
    [{ model: 'a/b@preset/support' }, 'server_state'],
    [{ model: 'claude-sonnet-4', enable_search: false, plugins: [], metadata: { web_search: 'yes' } }, undefined],
    [{ model: 'research-assistant' }, undefined],
  ])('bypasses %j as %s', (extra, reason) => {
    expect(read(api, extra).bypass).toBe(reason);
  });

  it('lists the tools in a field of a gateway', () => {
    expect(read(api, { additional_tools: [{ type: 'function', name: 'refund' }] }).request.tools).toEqual(['refund']);
  });
});

it.each([
  [chat, { type: 'file', file: { file_data: 'https://example.com/a.pdf' } }, 'server_state'],
  [chat, { type: 'file', file: { file_data: 'data:application/pdf;base64,AA==' } }, undefined],
  [chat, { type: 'input_audio', input_audio: { data: 'gs://bucket/a.wav' } }, 'server_state'],
  [responses, { type: 'input_file', file_data: 'https://example.com/a.pdf' }, 'server_state'],
  [responses, { type: 'input_file', file_data: 'AA==' }, undefined],
  [messages, { type: 'tool_result', content: [{ type: 'image', source: { type: 'url', url: 'a' } }] }, 'server_state'],
  [messages, { type: 'document', source: { type: 'text', data: 'https://example.com is our site' } }, undefined],
  [messages, { type: 'tool_use', id: 'a', name: 'get', input: { file_id: 'a' } }, undefined],
])('judges attachment %#', (api, part, reason) => {
  expect(read(api, saying(api, part)).bypass).toBe(reason);
});

it.each([
  [{ prompt_id: 'support' }, 'server_state'],
  [{ files: [{ type: 'collection', id: 'handbook' }] }, 'server_state'],
  [{ prompt_id: null, files: [] }, undefined],
])('bypasses %j, where a gateway holds it, as %s', (extra, reason) => {
  expect(read(chat, extra).bypass).toBe(reason);
});

it('lists the tools that a message offers, and bypasses a hosted one', () => {
  const added = (tool) => ({ input: [{ type: 'additional_tools', role: 'developer', tools: [tool] }] });
  expect(read(responses, added({ type: 'function', name: 'refund' })).request.tools).toEqual(['refund']);
  expect(read(responses, added({ type: 'web_search' })).bypass).toBe('hosted_tool');
  const block = { type: 'tool_addition', tool: { type: 'tool_definition', definition: { name: 'refund' } } };
  expect(read(messages, saying(messages, block)).request.tools).toEqual(['refund']);
});

it.each([
  [{ tool_calls: [{ id: 'a', extra_content: { google: { thought_signature: 's' } } }] }, true],
  [{ tool_calls: [{ id: 'a', provider_specific_fields: { thought_signature: 's' } }] }, true],
  [{ tool_calls: [{ id: 'a__thought__s' }] }, true],
  [{ content: 'Hi', reasoning_details: [], thinking_blocks: null, extra_content: {} }, false],
])('takes the chat message %j for signed: %s', (message, signed) => {
  expect(PROTOCOLS.chat.inspect({ choices: [{ message }] }).exactOnly).toBe(signed);
});
