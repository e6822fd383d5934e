import type { Rate } from '../statistics.js';

/** Every string in a report is plain text, whoever wrote it. Null stands for "no value". */
export type Cell = string | number | Rate | null;

export interface Table {
  type: 'table';
  columns: readonly string[];
  rows: readonly (readonly Cell[])[];
  /** A terminal shows only this many rows, and says so. */
  terminalRows?: number;
}

export interface Axis {
  label: string;
  /** Values are shares from 0 to 1, shown as percentages. */
  percent?: boolean;
  log?: boolean;
}

export interface LineChart {
  type: 'lines';
  title: string;
  x: Axis;
  y: Axis;
  /** A series of one point is drawn as a dot. A point without a `y` is left out. */
  series: readonly { name: string; points: readonly (readonly [x: number, y: number | null])[] }[];
}

export interface BarChart {
  type: 'bars';
  title: string;
  axis: Omit<Axis, 'log'>;
  categories: readonly string[];
  /** One value for each category, none negative. A rate is drawn with its interval. */
  series: readonly { name: string; values: readonly (number | Rate | null)[] }[];
}

/** Charts appear only in HTML, so their figures belong in a table too. */
export type Block = { type: 'heading' | 'note' | 'command'; text: string } | Table | LineChart | BarChart;

export interface Report {
  title: string;
  blocks: readonly Block[];
}

export const heading = (text: string): Block => ({ type: 'heading', text });
export const note = (text: string): Block => ({ type: 'note', text });
/** A command line to copy, which is never wrapped. */
export const command = (text: string): Block => ({ type: 'command', text });

export function table(columns: Table['columns'], rows: Table['rows'], terminalRows = Infinity): Table {
  return { type: 'table', columns, rows, terminalRows };
}

export const lines = (chart: Omit<LineChart, 'type'>): Block => ({ type: 'lines', ...chart });
export const bars = (chart: Omit<BarChart, 'type'>): Block => ({ type: 'bars', ...chart });
