const NONE = '–';

/** @type {(options: Intl.NumberFormatOptions) => (value: number | null) => string} */
function formatter(options) {
  const { format } = new Intl.NumberFormat('en', options);
  return (value) => (value === null ? NONE : format(value));
}

export const count = formatter({});
export const compact = formatter({ notation: 'compact', maximumFractionDigits: 1 });
const roundPercent = formatter({
  style: 'percent',
  maximumSignificantDigits: 2,
  maximumFractionDigits: 0,
  roundingPriority: 'morePrecision',
});

/** Only all is 100%, as only none is 0%. @param {number | null} share */
export function percent(share) {
  if (share === null || share <= 0.99 || share >= 1) return roundPercent(share);
  const decimals = Math.ceil(-Math.log10(1 - share)) - 2;
  return `${(100 * share).toFixed(Math.min(6, decimals))}%`;
}

/** A range while some are undecided, since those may all be wrong. @param {{ k: number, n: number, unsure: number }} rate */
export const falseShare = ({ k, n, unsure }) =>
  unsure > 0 ? `${percent(k / n)} to ${percent((k + unsure) / n)}` : percent(k / n);

/** @type {(value: number, one: string, many?: string) => string} */
export const plural = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;

export const dollars = formatter({
  style: 'currency',
  currency: 'USD',
  minimumSignificantDigits: 2,
  maximumSignificantDigits: 2,
  roundingPriority: 'morePrecision',
});

const twoDigits = formatter({ maximumSignificantDigits: 2 });

/** @param {number | null} milliseconds */
export function duration(milliseconds) {
  if (milliseconds === null) return NONE;
  if (milliseconds < 1) return `${twoDigits(milliseconds * 1000)} µs`;
  return milliseconds < 1000 ? `${twoDigits(milliseconds)} ms` : `${twoDigits(milliseconds / 1000)} s`;
}

/** @param {number} time */
export const clock = (time) => new Date(time).toLocaleTimeString([], { hourCycle: 'h23' });

/** @param {number} time */
export const moment = (time) =>
  new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23' });

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);
