import stringWidth from 'string-width';
import { figureColumns, formatCell, printable, rateParts } from './format.js';
import type { Block, Cell, Report, Table } from './model.js';

const NOTE_WIDTH = 110;
const WIDEST_CELL = 64;
const WIDEST_SHARE = '100.0%'.length;

/** Breaks at spaces, and within a word only where the word alone is too long. */
function wrap(text: string, width: number): string[] {
  return text.match(new RegExp(`.{1,${width}}(?: |$)|.{${width}}`, 'gu'))?.map((line) => line.trimEnd()) ?? [''];
}

function linesOfCell(cell: Cell): string[] {
  if (cell === null || typeof cell !== 'object') return wrap(formatCell(cell), WIDEST_CELL);
  const [share, evidence] = rateParts(cell);
  return [`${share.padStart(WIDEST_SHARE)} ${evidence}`];
}

export function renderTable(table: Table): string {
  const shown = table.rows.slice(0, table.terminalRows);
  const header = table.columns.map(linesOfCell);
  const body = shown.map((row) => row.map(linesOfCell));
  const toTheRight = figureColumns(table);
  const widths = header.map((_, column) =>
    [header, ...body].reduce((widest, row) => Math.max(widest, ...(row[column] ?? []).map(stringWidth)), 0),
  );
  const renderRow = (cells: string[][]): string[] =>
    Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, line) => {
      const padded = widths.map((width, column) => {
        const text = cells[column]?.[line] ?? '';
        const padding = ' '.repeat(width - stringWidth(text));
        return toTheRight[column] ? padding + text : text + padding;
      });
      return padded.join('  ').trimEnd();
    });
  const rule = widths.map((width) => '─'.repeat(width)).join('  ');
  const hidden = table.rows.length - shown.length;
  const footer = hidden > 0 ? [`… and ${formatCell(hidden)} more, which --html and --json list`] : [];
  return [...renderRow(header), rule, ...body.flatMap(renderRow), ...footer].join('\n');
}

function renderBlock(block: Block): string[] {
  if (block.type === 'heading') return [`## ${printable(block.text)}`];
  if (block.type === 'command') return [`  ${printable(block.text)}`];
  if (block.type === 'note') return [wrap(printable(block.text), NOTE_WIDTH).join('\n')];
  return block.type === 'table' ? [renderTable(block)] : [];
}

export function renderTerminal({ title, blocks }: Report): string {
  return `${[`# ${printable(title)}`, ...blocks.flatMap(renderBlock)].join('\n\n')}\n`;
}
