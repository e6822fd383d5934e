import { describe, expect, it } from 'vitest';
import { loadPairs } from '../../src/evaluate/pairs.js';
import { jsonLines, scratchFile } from './support.js';

const load = (name, content) => loadPairs([scratchFile(name, content)]);
const textsOf = ({ pairs }) => pairs.map(({ a, b, reuse }) => [a, b, reuse]);

const EXPECTED = [
  ['Café, or "tea"?', 'two\nlines', true],
  ['-5 + 3', '=A1', false],
];
const csv = (delimiter) =>
  [
    ['a', 'b', 'label'],
    ['"Café, or ""tea""?"', '"two\nlines"', 'reuse'],
    ["'-5 + 3", "'=A1", 'distinct'],
  ]
    .map((cells) => cells.join(delimiter))
    .join('\n');

describe('a file of pairs', () => {
  it.each([
    ['commas', csv(',')],
    ['semicolons', csv(';')],
    ['tabs', csv('\t')],
    ['spaces after the commas', csv(', ')],
    ['a byte-order mark and Windows line ends', `\ufeff${csv(',').replaceAll('\n', '\r\n')}\r\n`],
    ['a title and empty rows', `sep=;\nMy pairs;;\n;;\n${csv(';')}\n;;\n\n`],
    ['other letter case', csv(',').replace('a,b,label', 'A,B,Label').replace('reuse', 'Reuse')],
    ['TRUE and 0 as labels', csv(',').replace('reuse', 'TRUE').replace('distinct', '0')],
    ['1.0 and 0.0 as labels', csv(',').replace('reuse', '1.0').replace('distinct', '0.0')],
    ['a column of notes', csv(',').replace('label', 'label,note').replace('reuse', 'reuse,checked')],
    ['a line break in its last heading', csv(',').replace('label', 'label,"Notes\n(optional)"')],
    ['a line break in its first heading', csv(';').replace(/^(?=a;|"C|')/gm, '"Row\nno.";')],
    ['a title with a stray quote', `"My pairs\n${csv(',')}`],
    ['its header twice', `${csv(',')}\na,b,label`],
  ])('is read from CSV with %s', async (_, content) => {
    expect(textsOf(await load('pairs.csv', content))).toEqual(EXPECTED);
  });

  it('is read from JSON Lines', async () => {
    const rows = EXPECTED.map(([a, b, reuse]) => ({ a, b, label: reuse ? 'reuse' : 'distinct', group: null }));
    expect(textsOf(await load('pairs.jsonl', `${jsonLines(rows)}\n\n`))).toEqual(EXPECTED);
  });

  it('counts the lines of its header when it names a bad row', async () => {
    await expect(load('pairs.csv', 'a,b,label,"Notes\n(optional)"\nx,y,maybe')).rejects.toThrow('line 3: label');
  });

  it('is read in pieces, wherever they cut its characters, cells and line ends', async () => {
    const expected = Array.from({ length: 30_000 }, (_, n) => [`é😀${n}`, 'x\ny', true]);
    const rows = expected.map(([a]) => `${a},"x\r\ny",1\r\n`).join('');
    expect(textsOf(await load('pairs.csv', `a,b,label\r\n${rows}`))).toEqual(expected);
    await expect(load('pairs.csv', `a,b,label\r\n${rows}x,y,maybe`)).rejects.toThrow('line 60002: label');
  });

  it('keeps an apostrophe that guards nothing', async () => {
    expect(textsOf(await load('pairs.csv', "a,b,label\n'tis true,''=x,reuse"))).toEqual([["'tis true", "'=x", true]]);
  });

  it('counts a repeated pair once, and as distinct if it was ever called so', async () => {
    const set = await load('pairs.csv', 'a,b,label\nx,y,reuse\nx,y,distinct\nx,y,reuse');
    expect([textsOf(set), set.repeats]).toEqual([[['x', 'y', false]], 2]);
  });

  it.each([
    ['pairs.csv', `Title\n${csv(',')}\n\nx,y,maybe`, 'line 7: label: expected reuse or distinct, not "maybe"'],
    ['pairs.csv', 'a,b,label\r\n"x\r\ny",z,reuse\r\nx,,reuse', 'line 4: b: missing'],
    ['pairs.csv', 'a,b,label\nwell, then,y,reuse', 'line 2: more cells than columns'],
    ['pairs.csv', 'a,b,label\nx,y,reuse\n"x,y,reuse\nx,z,reuse', 'line 3: a quoted cell must end'],
    ['pairs.csv', 'first,second\nx,y', 'expected a header with the columns a, b, label'],
    ['pairs.csv', 'a,b,label,A\nx,y,reuse,z', 'two columns are named a'],
    ['pairs.csv', 'a,b,label,group,Group\nx,y,reuse,1,2', 'two columns are named group'],
    ['pairs.csv', 'a,b,label\nx,y,0.5', 'not "0.5"'],
    ['pairs.csv', 'a,b,label\n', 'has no rows'],
    ['pairs.csv', '', 'is empty'],
    ['pairs.csv', Buffer.from(csv(','), 'latin1'), 'is not UTF-8'],
    ['pairs.jsonl', '{"a":"x","b":"y","label":"reuse"}\n\n{"a":', 'line 3: expected one JSON object'],
    ['pairs.json', '[\n{"a":"x"}]', 'is a JSON array'],
    ['pairs.jsonl', '{"a":"x","b":"y"}', 'line 1: label: missing'],
  ])('%s is refused with its cause (%#)', async (name, content, message) => {
    await expect(load(name, content)).rejects.toMatchObject({
      code: 'INVALID_FILE',
      message: expect.stringContaining(message),
    });
  });
});
