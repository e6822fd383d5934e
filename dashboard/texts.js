/** @import { RowContext } from '../src/audit/row-context.js' */
/** @import { Difference } from '../src/gate/verdict.js' */
/** @import { Child } from './dom.js' */
import { element } from './dom.js';

/** @type {(label: string, ...children: Child[]) => HTMLElement} */
export const labelled = (label, ...children) =>
  element('div', 'text', element('span', 'muted', label), element('span', '', ...children));

/** @type {(text: string, side: 'a' | 'b', differences: Difference[]) => Child[]} */
function highlighted(text, side, differences) {
  /** For each character, the difference to show there. The decisive ones are listed first, and so win. */
  const owners = new Array(text.length);
  for (const difference of differences.toReversed()) {
    const span = difference[side];
    if (span) owners.fill(difference, span.start, span.end);
  }
  /** @type {Child[]} */
  const parts = [];
  for (let start = 0, end = 1; end <= text.length; end++) {
    const owner = owners[start];
    if (end < text.length && owners[end] === owner) continue;
    const part = text.slice(start, end);
    parts.push(
      owner ? Object.assign(element('mark', owner.harmless ? 'good' : 'bad', part), { title: owner.why }) : part,
    );
    start = end;
  }
  return parts;
}

/** @type {(stored: string, asked: string, differences: Difference[]) => HTMLElement[]} */
export const questionPair = (stored, asked, differences) => [
  labelled('cached', ...highlighted(stored, 'a', differences)),
  labelled('asked', ...highlighted(asked, 'b', differences)),
];

/** @type {(text: string, other: string) => Child[]} */
function ownWordsMarked(text, other) {
  const WORD = /([\p{L}\p{N}]+)/u;
  const theirs = new Set(other.toLowerCase().split(WORD));
  return text
    .split(WORD)
    .map((part, at) => (at % 2 && !theirs.has(part.toLowerCase()) ? element('mark', 'warn', part) : part));
}

/** @type {(labels: [string, string], a: string, b: string) => HTMLElement[]} */
export const markedPair = ([first, second], a, b) => [
  labelled(first, ...ownWordsMarked(a, b)),
  labelled(second, ...ownWordsMarked(b, a)),
];

/** @type {(cached: string, fresh: string) => HTMLElement} */
export const answerPair = (cached, fresh) =>
  element('div', 'answers', ...markedPair(['cached answer', 'fresh answer'], cached, fresh));

/** @param {RowContext} [context] */
export const contextLines = ({ system, earlier, document } = {}) =>
  Object.entries({ system, 'turn before': earlier, document }).map(
    ([label, text]) => text && labelled(label, element('span', 'muted', text)),
  );
