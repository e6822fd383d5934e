import { describe, expect, it } from 'vitest';
import { renderSvg } from '../../../src/evaluate/report/charts.js';
import { printableJson, shellWord } from '../../../src/evaluate/report/format.js';
import { renderHtml } from '../../../src/evaluate/report/html.js';
import { bars, command, heading, lines, note, table } from '../../../src/evaluate/report/model.js';
import { scaleOf } from '../../../src/evaluate/report/scale.js';
import { renderTerminal } from '../../../src/evaluate/report/terminal.js';
import { rate } from '../../../src/evaluate/statistics.js';

const AWKWARD = '"><b>bold</b>\u001b[2J\u009b\u202e\r';
const CONTROLS = ['\u001b', '\u009b', '\u202e', '\r'];

const everywhere = (text) => ({
  title: text,
  blocks: [
    heading(text),
    note(text),
    command(text),
    table([text], [[text]]),
    bars({ title: text, axis: { label: text }, categories: [text], series: [{ name: text, values: [1] }] }),
    lines({ title: text, x: { label: text }, y: { label: text }, series: [{ name: text, points: [[1, 1]] }] }),
  ],
});

describe("users' text", () => {
  it('is no markup in an SVG file', () => {
    const svg = renderSvg(everywhere(AWKWARD).blocks.filter(({ type }) => type === 'bars'));
    expect(svg).toMatch(/^<svg xmlns=.*&#60;b&#62;bold.*<\/svg>\n$/s);
    expect(svg).not.toContain('<b>');
  });

  it('is no markup in HTML', () => {
    const html = renderHtml(everywhere(AWKWARD));
    expect(html).toContain('&#60;b&#62;bold');
    expect(html).not.toMatch(/<b>|label=""/);
  });

  it('is no control sequence on a terminal, in tables or in JSON', () => {
    const json = printableJson({ text: AWKWARD });
    for (const output of [renderTerminal(everywhere(AWKWARD)), json]) {
      expect(CONTROLS.filter((control) => output.includes(control))).toEqual([]);
    }
    expect(JSON.parse(json)).toEqual({ text: AWKWARD });
  });

  it('is one word in a command', () => {
    expect(['out/a.json', "it's $HOME"].map(shellWord)).toEqual(['out/a.json', "'it'\\''s $HOME'"]);
  });
});

describe('a terminal table', () => {
  it('aligns wide characters and figures, and says what it leaves out', () => {
    const rows = [
      ['日本', 1234, rate(1, 4)],
      ['a', null, rate(0, 0)],
      ['hidden', 1, rate(1, 1)],
    ];
    expect(
      renderTerminal({ title: 'T', blocks: [table(['Name', 'N', 'Rate'], rows, 2)] })
        .split('\n')
        .slice(2),
    ).toEqual([
      'Name      N  Rate',
      '────  ─────  ──────────────────────',
      '日本  1,234   25.0% (1/4, 4.6–69.9)',
      'a         –       – (0/0)',
      '… and 1 more, which --html and --json list',
      '',
    ]);
  });

  it('wraps a long cell without losing any of it', () => {
    const text = `${'word '.repeat(40)}${'x'.repeat(150)}`;
    const output = renderTerminal({ title: '', blocks: [table([''], [[text]])] });
    expect(output.replace(/[^a-z]/g, '')).toBe(text.replaceAll(' ', ''));
  });
});

describe('charts', () => {
  it('draw empty, flat and missing data without a broken number', () => {
    const axis = { label: '', log: true };
    const series = [[], [[0, 0]], [[5, null]], [[5, 5]]].map((points) => ({ name: '', points }));
    const blocks = [
      ...series.map((one) => lines({ title: '', x: axis, y: { label: '' }, series: [one] })),
      bars({
        title: '',
        axis: { label: '' },
        categories: ['a', 'b', 'c'],
        series: [{ name: '', values: [0, null, rate(0, 0)] }],
      }),
    ];
    expect(renderHtml({ title: '', blocks })).not.toMatch(/NaN|Infinity|undefined/);
  });

  it('cover their values with round ticks', () => {
    const labels = (axis, values) => scaleOf(axis, values, 0, 100).ticks.map(({ label }) => label);
    expect(labels({ percent: true }, [0, 0.37])).toEqual(['0%', '10%', '20%', '30%', '40%']);
    expect(labels({ log: true }, [30, 900])).toEqual(['20', '50', '100', '200', '500', '1K']);
    expect(scaleOf({ log: true }, [1, 100], 0, 100).position(10)).toBeCloseTo(50);
  });
});
