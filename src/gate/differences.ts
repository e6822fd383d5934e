import { diffArrays } from 'diff';
import { type Span, spanOf } from '../text/term.js';
import { normalForm } from './normal-form.js';
import type { Difference } from './verdict.js';

/** A word or an identifier, a sign, or any white space but a single space. */
const PIECE = /\p{sc=Han}|[^\s,.?!\p{sc=Han}]+(?:[,.?!]+[^\s,.?!\p{sc=Han}]+)*|\s{2,}|[^ ]/gu;
/** Past these limits, all that lies between the first difference and the last is shown as one. */
const MOST_EDITS = 200;
const MOST_CHARACTERS = 8192;
/** How much of a shared head and tail is kept as the context of a difference. */
const MARGIN = 100;

/** The stretch of each text from a little before their first difference to a little after their last. */
export function differingParts(a: string, b: string): [Span, Span] {
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a.charCodeAt(head) === b.charCodeAt(head)) head++;
  while (head + tail < shorter && a.charCodeAt(a.length - 1 - tail) === b.charCodeAt(b.length - 1 - tail)) tail++;
  const start = Math.max(0, head - MARGIN);
  const partOf = (text: string): Span => {
    const end = text.length - Math.max(0, tail - MARGIN);
    // A copy, since a slice would keep the whole text in memory.
    return { start, end, text: structuredClone(text.slice(start, end)) };
  };
  return [partOf(a), partOf(b)];
}

export const shifted = (span: Span, by: number): Span => ({
  start: span.start + by,
  end: span.end + by,
  text: span.text,
});

/** Each stretch of `a` that `b` replaces. Where one text only adds something, the other's stretch is empty. */
function changesIn(a: string, b: string): [Span, Span][] {
  const within = (text: string, start: number, end: number): Span => ({ start, end, text: text.slice(start, end) });
  const whole: [Span, Span][] = [[within(a, 0, a.length), within(b, 0, b.length)]];
  if (a.length + b.length > MOST_CHARACTERS) return whole;
  const [piecesA, piecesB] = [a, b].map((text) => [...text.matchAll(PIECE)].map(spanOf)) as [Span[], Span[]];
  const edits = diffArrays(piecesA, piecesB, { comparator: (x, y) => x.text === y.text, maxEditLength: MOST_EDITS });
  if (!edits) return whole;
  const stretch = (text: string, pieces: Span[], from: number, to: number): Span => {
    const start = pieces[from]?.start ?? text.length;
    return within(text, start, to > from ? (pieces[to - 1] as Span).end : start);
  };
  const changes: [Span, Span][] = [];
  let [fromA, fromB, atA, atB] = [0, 0, 0, 0];
  for (const { added, removed, count } of [...edits, { added: false, removed: false, count: 0 }]) {
    const same = !added && !removed;
    if (same && atA + atB > fromA + fromB)
      changes.push([stretch(a, piecesA, fromA, atA), stretch(b, piecesB, fromB, atB)]);
    if (!added) atA += count;
    if (!removed) atB += count;
    if (same) [fromA, fromB] = [atA, atB];
  }
  return changes;
}

/** What a rule found, and where. */
export type Finding = Pick<Difference, 'a' | 'b' | 'why'>;

const overlaps = (change: Span, found: Span | undefined): boolean =>
  found !== undefined && change.start < found.end && found.start < change.end;

/** Lists the differences for people to read, the decisive ones first. `fallback` is said of those that no rule names. */
export function listDifferences(
  a: string,
  b: string,
  findings: readonly Finding[],
  fallback: Pick<Difference, 'harmless' | 'why'>,
): Difference[] {
  const [partA, partB] = differingParts(a, b);
  const [formA, formB] = [normalForm(partA.text), normalForm(partB.text)];
  const without = (text: string, own: Span, other: Span): string =>
    normalForm(
      text.slice(0, own.start) + other.text + text.slice(own.end).replace(own.start || other.text ? /^/ : /^ /, ''),
    );
  const ranked = changesIn(partA.text, partB.text).map(([x, y]) => {
    const [inA, inB] = [shifted(x, partA.start), shifted(y, partB.start)];
    const place = { ...(x.text && { a: inA }), ...(y.text && { b: inB }) };
    const finding = findings.find((found) => overlaps(inA, found.a) || overlaps(inB, found.b));
    if (finding) return { rank: 0, difference: { ...place, harmless: false, why: finding.why } };
    const onlyCourtesies = formA === '' && formB === '';
    if (
      onlyCourtesies ||
      (formA !== formB && without(partA.text, x, y) !== formA && without(partB.text, y, x) !== formB)
    ) {
      return { rank: 1, difference: { ...place, ...fallback } };
    }
    return {
      rank: 2,
      difference: { ...place, harmless: true, why: 'a courtesy, a mark, a contraction or a first capital' },
    };
  });
  return ranked.sort((x, y) => x.rank - y.rank).map(({ difference }) => difference);
}
