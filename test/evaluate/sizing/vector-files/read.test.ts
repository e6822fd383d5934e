import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readVectors } from '../../../../src/evaluate/sizing/vector-files/read.js';
import { temporaryFolder } from '../../../support/proxy.js';

const VECTORS = [
  [0.5, -0.25, 0.125],
  [-0.75, 0.375, 1],
  [0.0625, 0, -1.5],
];
const HALVES = [0x3800, 0xb400, 0x3000, 0xba00, 0x3600, 0x3c00, 0x2c00, 0, 0xbe00];

const bytesOf = (type, numbers = VECTORS.flat()) => Buffer.from(type.from(numbers).buffer);
const rows = (line, end = '\n') => VECTORS.map((vector, at) => line(vector, at) + end).join('');
const jsonLines = (record) => rows((vector, at) => JSON.stringify(record(vector, at)));
const reply = (vectors) => ({ data: vectors.map((embedding, index) => ({ index, embedding })), usage: { tokens: 9 } });

function npy(descr, data, { shape = '(3, 3)', byColumn = 'False' } = {}) {
  const header = `{'descr': '${descr}', 'fortran_order': ${byColumn}, 'shape': ${shape}, }`.padEnd(117);
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, 'latin1'), data]);
}

const fvecs = (vectors) =>
  Buffer.concat(vectors.flatMap((vector) => [bytesOf(Int32Array, [vector.length]), bytesOf(Float32Array, vector)]));

async function read(name, content, dimensions = undefined) {
  const path = join(temporaryFolder(), name);
  if (content !== undefined) writeFileSync(path, content);
  const vectors = [];
  for await (const vector of readVectors(path, dimensions)) vectors.push([...vector]);
  return vectors;
}

describe('readVectors', () => {
  it.each([
    ['float32.npy', npy('<f4', bytesOf(Float32Array))],
    ['float64.npy', npy('<f8', bytesOf(Float64Array))],
    ['float16.npy', npy('<f2', bytesOf(Uint16Array, HALVES))],
    ['big-endian.npy', npy('>f4', bytesOf(Float32Array).swap32())],
    ['stacked.npy', npy('<f4', bytesOf(Float32Array), { shape: '(3, 1, 3)' })],
    ['base.FVECS', fvecs(VECTORS)],
    ['matrix.json', JSON.stringify(VECTORS)],
    ['indented.json', `\uFEFF${JSON.stringify(VECTORS, null, 2)}`],
    ['openai.json', JSON.stringify(reply(VECTORS), null, 2)],
    ['chroma.json', JSON.stringify({ ids: [1, 2, 3], embeddings: VECTORS })],
    ['arrays.txt', rows(JSON.stringify, '\r\n\r\n')],
    ['records.jsonl', jsonLines((vector, id) => ({ id, tokens: [1, 2], Embedding: vector }))],
    ['pinecone.jsonl', jsonLines((values) => ({ id: 'a', values, metadata: { pages: [4, 5] } }))],
    ['pgvector.jsonl', jsonLines((vector) => ({ text: '[draft]', embedding: JSON.stringify(vector) }))],
    ['batch-output.jsonl', jsonLines((vector) => ({ response: { body: reply([vector]) } }))],
    ['bare.csv', rows((vector) => vector.join())],
    ['pandas.csv', `,0,1,2\n${rows((vector, at) => [at, ...vector].join())}`],
    ['labelled.csv', `id,text,x,y,z,class\n${rows((vector, at) => [at + 7, '"a, b"', ...vector, at % 2].join())}`],
    [
      'excel.csv',
      `\uFEFFVectors 2026;;\r\n\r\nx;y;z\r\n${rows((vector) => vector.join(';').replaceAll('.', ','), '\r\n;;\r\n')}`,
    ],
    ['listed.csv', `id,embedding\n${rows((vector, at) => `${at},"[${vector.join(', ')}]"`)}`],
    ['printed.csv', `id,embedding\n${rows((vector, at) => `${at},"[ ${vector.join('\n ')} ]"`)}`],
    ['copy.tsv', rows((vector, at) => `${at}\tsome text\t[${vector}]`)],
    ['savetxt.txt', rows((vector) => vector.map((value) => value.toExponential(8)).join(' '))],
    ['words.vec', `3 3\n${rows((vector) => `word ${vector.join(' ')} `)}`],
  ])('reads %s', async (name, content) => {
    expect(await read(name, content)).toEqual(VECTORS);
  });

  it('reads raw float32 of the width given', async () => {
    expect(await read('raw.f32', bytesOf(Float32Array), 3)).toEqual(VECTORS);
  });

  it.each([
    ['missing.npy', undefined, /ENOENT/],
    ['empty.csv', '', /it is empty/],
    ['cut.npy', npy('<f4', bytesOf(Float32Array).subarray(4)), /not that of whole vectors of 3 dimensions/],
    ['objects.npy', npy('|O', Buffer.alloc(8)), /does not hold floats; save it with np\.save/],
    ['flat.npy', npy('<f4', bytesOf(Float32Array), { shape: '(9,)' }), /one row for each vector/],
    ['columns.npy', npy('<f4', bytesOf(Float32Array), { byColumn: 'True' }), /stored by column/],
    ['nan.fvecs', fvecs([VECTORS[0], [1, Number.NaN, 1]]), /vector 2 has NaN at position 1/],
    ['raw.f32', bytesOf(Float32Array), /give --dimensions/],
    ['table.parquet', 'PAR1\0\0\0', /not one that bench reads; use \.npy/],
    ['utf16.csv', Buffer.from('0.5,0.25', 'utf16le'), /CSV in UTF-8/],
    ['ragged.jsonl', '[1, 2]\n\n[1, 2, 3]', /line 3 has 3 dimensions, but the first has 2/],
    ['zero.jsonl', '[1, 2]\n[0, 0]', /line 2 is all zeros/],
    ['texts.jsonl', '{"text": "hello"}', /line 1: found no array of numbers/],
    ['comment.txt', `# exported\n${rows(JSON.stringify)}`, /as JSON/],
    ['prose.csv', 'question,answer\nWhy?,Because', /found no rows of numbers/],
    ['hole.csv', `${rows((vector) => vector.join())}0.5,n/a,0.7`, /line 4: "n\/a" is not a number/],
    ['wide.csv', `${rows((vector) => vector.join())}0.5,0.6,0.7,0.8`, /line 4 has more cells/],
  ])('refuses %s, and says why', async (name, content, cause) => {
    const error = await read(name, content).catch((failure) => failure);
    expect(error).toMatchObject({ code: 'INVALID_FILE', message: expect.stringMatching(cause) });
    expect(error.message).toContain(name);
  });
});
