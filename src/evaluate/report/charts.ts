import { formatCell, percent } from './format.js';
import { type Markup, markup } from './markup.js';
import type { Axis, BarChart, LineChart } from './model.js';
import { type Scale, scaleOf } from './scale.js';

/** Okabe and Ito's colours, which people with any common colour blindness can tell apart. */
const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#777777'];
const TOP = 12;
const TITLE_HEIGHT = 24;
const AXIS_HEIGHT = 46;
const LINES = { left: 68, bottom: 280, mostDots: 25 };
const BARS = { thickness: 14, gap: 10 };
/** A chart that shrank to a phone's width would shrink its labels too, so it is drawn a second time. */
const WIDE = { name: 'wide', width: 720, right: 664, barsLeft: 220, longestLabel: 32, mostTicks: 14 };
const NARROW = { name: 'narrow', width: 340, right: 296, barsLeft: 120, longestLabel: 16, mostTicks: 5 };

type Frame = typeof WIDE;

const colourOf = (series: number): string => COLOURS[series % COLOURS.length] as string;
const show = (axis: Axis, value: number): string => (axis.percent ? percent(value) : formatCell(value));
const fits = (axis: Axis, value: number | null): value is number =>
  value !== null && Number.isFinite(value) && (!axis.log || value > 0);

interface Drawing {
  height: number;
  shapes: Markup[];
}

function horizontalAxis(axis: Axis, scale: Scale, left: number, bottom: number, frame: Frame): Markup {
  const every = Math.ceil(scale.ticks.length / frame.mostTicks);
  const ticks = scale.ticks
    .filter((_, at) => at % every === 0)
    .map(
      ({ position, label }) => markup`<path class="grid" d="M${position} ${TOP}V${bottom}"/>
<text x="${position}" y="${bottom + 17}" text-anchor="middle">${label}</text>`,
    );
  return markup`${ticks}<text x="${(left + frame.right) / 2}" y="${bottom + 38}" text-anchor="middle">${axis.label}</text>`;
}

function verticalAxis(axis: Axis, scale: Scale, frame: Frame): Markup {
  const ticks = scale.ticks.map(
    ({ position, label }) => markup`<path class="grid" d="M${LINES.left} ${position}H${frame.right}"/>
<text x="${LINES.left - 8}" y="${position + 4}" text-anchor="end">${label}</text>`,
  );
  const middle = (TOP + LINES.bottom) / 2;
  return markup`${ticks}<text transform="translate(14 ${middle}) rotate(-90)" text-anchor="middle">${axis.label}</text>`;
}

function drawLines(chart: LineChart, frame: Frame): Drawing {
  const drawable = chart.series.map(({ name, points }) => ({
    name,
    points: points.flatMap(([x, y]) => (fits(chart.x, x) && fits(chart.y, y) ? [{ x, y }] : [])),
  }));
  const all = drawable.flatMap(({ points }) => points);
  const [xs, ys] = [all.map(({ x }) => x), all.map(({ y }) => y)];
  const across = scaleOf(chart.x, xs, LINES.left, frame.right);
  const up = scaleOf(chart.y, chart.y.log ? ys : [0, ...ys], LINES.bottom, TOP);
  const curves = drawable.map(({ name, points }, at) => {
    const path = points.map(({ x, y }) => markup`${across.position(x)},${up.position(y)} `);
    const dots = (points.length > LINES.mostDots ? [] : points).map(
      ({ x, y }) => markup`<circle cx="${across.position(x)}" cy="${up.position(y)}" r="${points.length > 1 ? 3 : 6}"
fill="${colourOf(at)}"><title>${name}: ${show(chart.x, x)}, ${show(chart.y, y)}</title></circle>`,
    );
    // Dashes let an earlier curve show through where a later one lies on it.
    return markup`<polyline class="curve" stroke-dasharray="${at < 2 ? 'none' : '6 4'}" stroke="${colourOf(at)}" points="${path}"/>${dots}`;
  });
  const axes = [horizontalAxis(chart.x, across, LINES.left, LINES.bottom, frame), verticalAxis(chart.y, up, frame)];
  return { height: LINES.bottom + AXIS_HEIGHT, shapes: [...axes, ...curves] };
}

function drawBars(chart: BarChart, frame: Frame): Drawing {
  const { barsLeft: left, right, longestLabel } = frame;
  const { thickness, gap } = BARS;
  const groupHeight = chart.series.length * thickness + gap;
  const bottom = TOP + chart.categories.length * groupHeight;
  const marks = chart.series.flatMap(({ values }, series) =>
    values.flatMap((cell, category) => {
      const { value, low, high } = typeof cell === 'number' ? { value: cell, low: cell, high: cell } : { ...cell };
      const y = TOP + gap / 2 + category * groupHeight + series * thickness;
      return typeof value === 'number' && Number.isFinite(value) ? [{ value, low, high, y, series }] : [];
    }),
  );
  const scale = scaleOf(chart.axis, [0, ...marks.map(({ value, high = value }) => high)], left, right);
  const drawn = marks.map(({ value, low = value, high = value, y, series }) => {
    const middle = y + thickness / 2 - 1;
    const length = Math.max(0, scale.position(value) - scale.position(0));
    return markup`<rect x="${scale.position(0)}" y="${y}" width="${length}" height="${thickness - 2}" fill="${colourOf(series)}"/>
<path class="interval" d="M${scale.position(low)} ${middle}H${scale.position(high)}"/>
<text x="${scale.position(high) + 5}" y="${middle + 4}">${show(chart.axis, value)}</text>`;
  });
  const labels = chart.categories.map((name, category) => {
    const short = name.length > longestLabel ? `${name.slice(0, longestLabel - 1).toWellFormed()}…` : name;
    const y = TOP + (category + 0.5) * groupHeight + 3;
    return markup`<text x="${left - 8}" y="${y}" text-anchor="end">${short}<title>${name}</title></text>`;
  });
  const axis = horizontalAxis(chart.axis, scale, left, bottom, frame);
  return { height: bottom + AXIS_HEIGHT, shapes: [axis, ...drawn, ...labels] };
}

const draw = (chart: LineChart | BarChart, frame: Frame): Drawing =>
  chart.type === 'lines' ? drawLines(chart, frame) : drawBars(chart, frame);

/** A chart within an HTML report, whose style sheet it needs. */
export function renderFigure(chart: LineChart | BarChart): Markup {
  const drawings = [WIDE, NARROW].map((frame) => {
    const { height, shapes } = draw(chart, frame);
    return markup`<svg class="${frame.name}" viewBox="0 0 ${frame.width} ${height}" role="img" aria-label="${chart.title}">${shapes}</svg>`;
  });
  const keys = chart.series.map(({ name }, at) => markup`<li><i style="background:${colourOf(at)}"></i>${name}</li>`);
  return markup`<figure><figcaption>${chart.title}</figcaption><ul>${keys}</ul>
${drawings}</figure>`;
}

function drawLegend({ series }: LineChart): Markup[] {
  return series.map(({ name }, at) => {
    const y = LINES.bottom - 16 * (series.length - at);
    return markup`<text x="${WIDE.right - 8}" y="${y}" text-anchor="end" font-weight="bold" fill="${colourOf(at)}">${name}</text>`;
  });
}

/** An SVG file of charts, one under the other. Bars have no legend, so they should have one series. */
export function renderSvg(charts: readonly (BarChart | LineChart)[]): string {
  let bottom = 0;
  const panels = charts.map((chart) => {
    const { height, shapes } = draw(chart, WIDE);
    if (chart.type === 'lines') shapes.push(...drawLegend(chart));
    const top = bottom + TITLE_HEIGHT;
    bottom = top + height;
    return markup`<g transform="translate(0 ${top})"><text x="12" font-weight="bold">${chart.title}</text>${shapes}</g>\n`;
  });
  return markup`<svg xmlns="http://www.w3.org/2000/svg" width="${WIDE.width}" height="${bottom}" font-family="sans-serif" font-size="12" role="img">
<style>.grid { stroke: #8883 } .interval { stroke: #000 } .curve { fill: none; stroke-width: 2 }</style><rect width="100%" height="100%" fill="#fff"/>
${panels}</svg>\n`.source;
}
