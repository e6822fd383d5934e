import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { eventReader, formatEvent } from '../../src/protocols/events.js';
import { PROTOCOLS } from '../../src/protocols/index.js';
import { spell } from '../support/wire-formats.js';

const text = fc.oneof(
  fc.string({ unit: 'binary', minLength: 1 }),
  fc.constantFrom('data: [DONE]\n\n', '\r\n\u2028', '👩‍👩‍👧 é'),
);
const answers = fc.record({
  text,
  thinking: fc.option(fc.record({ text, signature: fc.base64String({ minLength: 4 }) }), { nil: undefined }),
  toolCalls: fc.array(
    fc.record({ name: fc.constantFrom('find', 'save'), args: fc.record({ query: text, page: fc.nat() }) }),
    { maxLength: 3 },
  ),
  finish: fc.constantFrom(undefined, 'length', 'refusal'),
});
const cuts = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
const lineEnds = fc.constantFrom('\n', '\r\n');
const RUNS = { seed: 20_261, numRuns: 150 };

describe.each(Object.entries(PROTOCOLS))('%s', (api, protocol) => {
  const request = { model: 'test', stream_options: { include_usage: true } };
  const view = { stream: true, includeUsage: true };

  function assemble(stream, lengths) {
    const bytes = Buffer.from(stream);
    const read = eventReader(2 ** 20);
    const assembler = protocol.assembler(true);
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      const end = at + lengths[turn % lengths.length];
      for (const event of read(bytes.subarray(at, end))) assembler.add(event);
      at = end;
    }
    return assembler.response();
  }

  it('any chunking of any response reassembles to that response, and so does its replay', () => {
    const property = fc.property(answers, cuts, lineEnds, (answer, lengths, lineEnd) => {
      const { json, frames } = spell(api, answer, request);
      const assembled = assemble(frames.join(': keep-alive\n\n').replaceAll('\n', lineEnd), lengths);
      expect(assembled).toEqual(json);

      const replay = protocol
        .replayStream(assembled, view, { on: (reply) => reply })
        .map(formatEvent)
        .join('');
      expect(assemble(replay, lengths)).toEqual(json);
      expect(protocol.inspect(assembled).storable).toBe(answer.finish === undefined);
    });
    fc.assert(property, RUNS);
  });

  it('a stream cut short anywhere gives nothing to store', () => {
    const property = fc.property(answers, fc.nat(), (answer, point) => {
      const stream = spell(api, answer, request).frames.join('');
      expect(assemble(stream.slice(0, point % stream.length), [64])).toBeUndefined();
    });
    fc.assert(property, RUNS);
  });

  it('a stream with an error in it gives nothing to store', () => {
    const { frames } = spell(api, { text: 'Simmer for an hour.' }, request);
    const failed = frames.toSpliced(-1, 0, formatEvent(protocol.errorEvent('overloaded')));
    expect(assemble(failed.join(''), [64])).toBeUndefined();
  });
});
