import { rounded } from './measure.js';

interface Panel {
  title: string;
  /** The same labels, in the same order, in every panel. */
  bars: { label: string; ms: number; ours: boolean }[];
}

const LABEL_WIDTH = 250;
const PANEL_WIDTH = 290;
const LONGEST_BAR = 215;
const ROW_HEIGHT = 26;
const TOP = 66;

/** Horizontal bars in panels side by side, each on its own linear scale from zero. */
export function barChart(title: string, panels: readonly Panel[]): string {
  const labels = panels[0]?.bars.map(({ label }) => label) ?? [];
  const size = `width="${LABEL_WIDTH + panels.length * PANEL_WIDTH}" height="${TOP + labels.length * ROW_HEIGHT + 10}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" fill="#1f2328" role="img">`,
    `<title>${title}</title>`,
    `<rect ${size} fill="#fff"/>`,
    text(12, 24, title, 'font-size="15" font-weight="bold"'),
    ...labels.map((label, row) => text(LABEL_WIDTH - 10, baselineOf(row), label, 'text-anchor="end"')),
    ...panels.flatMap((panel, position) => drawPanel(panel, LABEL_WIDTH + position * PANEL_WIDTH)),
    '</svg>\n',
  ].join('\n');
}

function drawPanel({ title, bars }: Panel, left: number): string[] {
  const slowest = Math.max(...bars.map(({ ms }) => ms));
  const drawn = bars.flatMap(({ ms, ours }, row) => {
    const width = Math.max(1, Math.round((LONGEST_BAR * ms) / slowest));
    const fill = ours ? '#0969da' : '#8c959f';
    return [
      `<rect x="${left}" y="${TOP + row * ROW_HEIGHT}" width="${width}" height="18" fill="${fill}"/>`,
      text(left + width + 6, baselineOf(row), `${rounded(ms)} ms`),
    ];
  });
  return [text(left, TOP - 12, title, 'font-weight="bold"'), ...drawn];
}

function baselineOf(row: number): number {
  return TOP + row * ROW_HEIGHT + 14;
}

function text(x: number, y: number, content: string, style = ''): string {
  return `<text x="${x}" y="${y}" ${style}>${content}</text>`;
}
