import { describe, expect, it } from 'vitest';
import { readGeneration } from '../../src/protocols/generation.js';
import { PROTOCOLS } from '../../src/protocols/index.js';
import { APIS } from '../support/apis.js';
import { spell } from '../support/wire-formats.js';

const schema = { type: 'object', required: ['a'] };

it.each([
  [{ response_format: { type: 'json_object' } }, {}],
  [{ response_format: { type: 'json_schema', json_schema: { name: 'a', schema } } }, { schema }],
  [{ response_format: { type: 'json_object', schema } }, { schema }],
  [{ text: { format: { type: 'json_schema', name: 'a', schema } } }, { schema }],
  [{ output_config: { format: { type: 'json_schema', schema } } }, { schema }],
  [{ output_format: { type: 'json_schema', schema } }, { schema }],
  [{ guided_json: JSON.stringify(schema) }, { schema }],
  [{ structured_outputs: { json: schema } }, { schema }],
  [{ format: 'json' }, {}],
  [{ response_format: { type: 'text' }, text: { verbosity: 'low' }, guided_json: null }, undefined],
])('reads the format of %j', (body, format) => {
  expect(readGeneration(body).format).toEqual(format);
});

it('takes 0 for a seed, and not -1', () => {
  expect([0, -1, null].map((seed) => readGeneration({ seed }).seeded)).toEqual([true, false, false]);
});

describe.each(APIS)('$name', (api) => {
  const protocol = PROTOCOLS[api.name];

  it('reads the temperature only where the caller set it', () => {
    const read = (extra) => protocol.read({ ...api.body('Hello', {}), ...extra }, {}).request.temperature;
    expect([read({ temperature: 0.7 }), read({})]).toEqual([0.7, undefined]);
  });

  it('gives the text of an answer, without its reasoning', () => {
    const reply = { serial: 1, text: '{"a":1}', thinking: { text: 'Hmm.', signature: 's' } };
    expect(protocol.inspect(spell(api.name, reply, api.body('Hello', {})).json).texts).toEqual(['{"a":1}']);
  });
});
