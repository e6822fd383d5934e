import type { Span } from '../text/term.js';
import type { Difference } from './verdict.js';

/** How much is kept at each end of a shared stretch: a prompt's instruction, and the context of a difference. */
const MARGIN = 600;

/** Two texts without the inside of the head and the tail that they share, where nothing can differ. */
export interface Abridged {
  a: string;
  b: string;
  /** Moves a difference back to where it stands in the whole texts. */
  restore(difference: Difference): Difference;
}

export function abridge(a: string, b: string): Abridged {
  const shorter = Math.min(a.length, b.length);
  if (shorter < 3 * MARGIN) return { a, b, restore: (difference) => difference };
  let head = 0;
  while (head < shorter && a.charCodeAt(head) === b.charCodeAt(head)) head++;
  let tail = 0;
  while (tail < shorter - head && a.charCodeAt(a.length - 1 - tail) === b.charCodeAt(b.length - 1 - tail)) tail++;
  const [opening, closing] = [hollowed(a.slice(0, head)), hollowed(a.slice(a.length - tail))];
  const shifted = (span: Span): Span => {
    const shift = (at: number): number => (at > MARGIN ? at + head - opening.length : at);
    return { ...span, start: shift(span.start), end: shift(span.end) };
  };
  return {
    a: opening + a.slice(head, a.length - tail) + closing,
    b: opening + b.slice(head, b.length - tail) + closing,
    restore: (one) => ({ ...one, ...(one.a && { a: shifted(one.a) }), ...(one.b && { b: shifted(one.b) }) }),
  };
}

/** Leaves a mark for each quotation that opens or closes inside, so that quoted text is still seen to be quoted. */
function hollowed(text: string): string {
  if (text.length < 3 * MARGIN) return text;
  const inside = text.slice(MARGIN, -MARGIN);
  const count = (mark: string): number => inside.split(mark).length - 1;
  const marks = ['```', '"'].filter((mark) => count(mark) % 2 === 1);
  if (count('“') !== count('”')) marks.push(count('“') > count('”') ? '“' : '”');
  return `${text.slice(0, MARGIN)} ${marks.join(' ')} ${text.slice(-MARGIN)}`;
}
