const EARLIEST = Date.UTC(2000, 0) / 1000;
const LATEST = Date.UTC(2100, 0) / 1000;
const DAY = 86_400;
/** Spreadsheets count days from here. */
const SPREADSHEET_EPOCH = Date.UTC(1899, 11, 30) / 1000;
const UNITS = [
  ['day', DAY],
  ['hour', 3600],
  ['minute', 60],
] as const;

const isPlausible = (seconds: number): boolean => seconds >= EARLIEST && seconds < LATEST;

function refuse(time: string, cause: string): never {
  const expected = 'expected a time such as 2026-03-01T09:30:00Z, or epoch seconds or milliseconds';
  throw new Error(`time: ${expected}, but ${time} ${cause}`);
}

function fromNumber(time: string): number {
  const number = Number(time);
  const seconds = [number, number / 1e3].find(isPlausible);
  if (seconds !== undefined) return seconds;
  if (isPlausible(number / 1e6)) refuse(time, 'looks like microseconds');
  if (isPlausible(number / 1e9)) refuse(time, 'looks like nanoseconds');
  if (isPlausible(SPREADSHEET_EPOCH + number * DAY)) {
    refuse(time, "looks like a spreadsheet's serial date; format the column as yyyy-mm-dd hh:mm:ss");
  }
  return refuse(time, 'is not in the years 2000 to 2099');
}

/** Reads a log's time as epoch seconds. A misread time would expire the wrong entries, so one in doubt is refused. */
export function secondsOf(time: string): number {
  if (/^\d+(?:\.\d+)?$/.test(time)) return fromNumber(time);
  if (/^[\d.,]+e\+?\d+$/i.test(time)) refuse(time, 'looks like a number that a spreadsheet has rounded');
  // Date.parse would also guess at 01/02/2026, and take 30 February for a day in March.
  const day = /^\d{4}-\d\d-\d\d/.exec(time)?.[0] ?? refuse(time, 'is neither');
  const seconds = Date.parse(time) / 1000;
  if (Number.isNaN(seconds) || !new Date(day).toJSON()?.startsWith(day)) refuse(time, 'is no valid time');
  return isPlausible(seconds) ? seconds : refuse(time, 'is not in the years 2000 to 2099');
}

export function spanInWords(start: number, end: number): string {
  const [unit, size] = UNITS.find(([, size]) => end - start >= size) ?? ['second', 1];
  const format = new Intl.NumberFormat('en-US', { style: 'unit', unit, unitDisplay: 'long', maximumFractionDigits: 1 });
  const from = new Date(start * 1000).toISOString().replace(/\.\d+/, '');
  return `${format.format((end - start) / size)} from ${from}`;
}
