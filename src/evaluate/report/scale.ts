import type { Axis } from './model.js';

const WANTED_TICKS = 5;

const tickFormat = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 4 });

export interface Scale {
  ticks: { position: number; label: string }[];
  position(value: number): number;
}

function linearTicks(least: number, most: number): number[] {
  const span = most - least || Math.abs(most) || 1;
  const magnitude = 10 ** Math.floor(Math.log10(span / WANTED_TICKS));
  const step = magnitude * ([1, 2, 5].find((factor) => span / (factor * magnitude) <= WANTED_TICKS + 2) ?? 10);
  // The allowance keeps a value that sits on a tick, but for rounding, from adding another.
  const first = Math.floor(least / step + 1e-9);
  const last = Math.max(first + 1, Math.ceil(most / step - 1e-9));
  return Array.from({ length: last - first + 1 }, (_, offset) => (first + offset) * step);
}

function logTicks(least: number, most: number): number[] {
  const first = Math.floor(Math.log10(least));
  const decades = Math.ceil(Math.log10(most)) - first + 1;
  const factors = decades > 4 ? [1] : [1, 2, 5];
  const all = Array.from({ length: decades + 1 }, (_, offset) => 10 ** (first + offset)).flatMap((decade) =>
    factors.map((factor) => factor * decade),
  );
  const start = all.findLastIndex((tick) => tick <= least);
  const end = all.findIndex((tick) => tick >= most);
  return all.slice(start, Math.max(start + 1, end) + 1);
}

/** Spreads round ticks that cover `values` from pixel `from` to pixel `to`. */
export function scaleOf(axis: Axis, values: readonly number[], from: number, to: number): Scale {
  const ascending = Float64Array.from(values).sort();
  const ticks = (axis.log ? logTicks : linearTicks)(ascending[0] ?? 1, ascending.at(-1) ?? 1);
  const stretch = axis.log ? Math.log : Number;
  const [least, most] = [stretch(ticks[0] as number), stretch(ticks.at(-1) as number)];
  const position = (value: number): number => from + ((stretch(value) - least) / (most - least)) * (to - from);
  const label = (tick: number): string =>
    axis.percent ? `${tickFormat.format(100 * tick)}%` : tickFormat.format(tick);
  return { position, ticks: ticks.map((tick) => ({ position: position(tick), label: label(tick) })) };
}
