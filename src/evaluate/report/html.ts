import { renderFigure } from './charts.js';
import { figureColumns, formatCell, rateParts } from './format.js';
import { Markup, markup } from './markup.js';
import type { Block, Cell, Report, Table } from './model.js';

const STYLE = new Markup(`
:root { color-scheme: light dark; --faint: #8883; --muted: color-mix(in srgb, CanvasText 68%, Canvas); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; }
h2 { font-size: 1.2rem; margin-top: 2.5rem; padding-bottom: .2rem; border-bottom: 1px solid var(--faint); }
p { max-width: 52rem; overflow-wrap: anywhere; }
pre { padding: .6rem .8rem; background: var(--faint); white-space: pre-wrap; overflow-wrap: anywhere; }
.table { overflow: auto; max-height: 44rem; margin: 1rem 0; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th { position: sticky; top: 0; background: Canvas; vertical-align: bottom; }
th, td { padding: .3rem .7rem; text-align: left; border-bottom: 1px solid var(--faint); }
td { vertical-align: top; max-width: 32rem; overflow-wrap: break-word; white-space: pre-wrap; }
.figure { text-align: right; }
td.figure, td.rate { white-space: nowrap; }
.rate span { display: inline-block; min-width: 3.6em; text-align: right; }
small { color: var(--muted); }
figure { margin: 1.5rem 0; max-width: 48rem; }
figcaption { font-weight: 600; }
figure ul { display: flex; flex-wrap: wrap; gap: 0 1.2rem; margin: .3rem 0; padding: 0; list-style: none; font-size: .85rem; }
figure i { display: inline-block; width: .75em; height: .75em; margin-right: .4em; border-radius: 2px; }
svg text { font-size: 12px; fill: var(--muted); }
svg.narrow { display: none; max-width: 26rem; }
@media (max-width: 700px) { svg.wide { display: none; } svg.narrow { display: block; } }
.grid { stroke: var(--faint); }
.curve { fill: none; stroke-width: 2; stroke-linejoin: round; }
.interval { stroke: CanvasText; }
`);

function renderCell(cell: Cell, className: string): Markup {
  if (cell === null || typeof cell !== 'object') return markup`<td class="${className}">${formatCell(cell)}</td>`;
  const [share, evidence] = rateParts(cell);
  return markup`<td class="rate"><span>${share}</span> <small>${evidence}</small></td>`;
}

function renderTable(table: Table): Markup {
  const classes = figureColumns(table).map((isFigure) => (isFigure ? 'figure' : ''));
  const header = table.columns.map((name, at) => markup`<th scope="col" class="${classes[at] ?? ''}">${name}</th>`);
  const rows = table.rows.map(
    (row) => markup`<tr>${row.map((cell, at) => renderCell(cell, classes[at] ?? ''))}</tr>\n`,
  );
  return markup`<div class="table"><table><thead><tr>${header}</tr></thead><tbody>\n${rows}</tbody></table></div>`;
}

function renderBlock(block: Block): Markup {
  switch (block.type) {
    case 'heading':
      return markup`<h2>${block.text}</h2>`;
    case 'note':
      return markup`<p>${block.text}</p>`;
    case 'command':
      return markup`<pre>${block.text}</pre>`;
    case 'table':
      return renderTable(block);
    case 'lines':
    case 'bars':
      return renderFigure(block);
  }
}

/** One file that runs no script and loads nothing. */
export function renderHtml({ title, blocks }: Report): string {
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>${title}</h1>
${blocks.map((block) => markup`${renderBlock(block)}\n`)}</body>
</html>
`.source;
}
