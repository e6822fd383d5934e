import type { Reading, Span, Term } from '../text/term.js';
import type { Alignment } from './align.js';
import type { Matching, Pair } from './match.js';
import { type Block, first, last, type Order } from './order.js';
import type { Difference } from './verdict.js';
import type { Objection } from './vetoes.js';

const spanOf = ({ start, end, text }: Span): Span => ({ start, end, text });

function difference(a: Span | undefined, b: Span | undefined, harmless: boolean, why: string): Difference {
  return { ...(a && { a: spanOf(a) }), ...(b && { b: spanOf(b) }), harmless, why };
}

/** Lists every difference for people to read, the decisive ones first. `cleared` means that the verifier served it. */
export function describe(
  matching: Matching,
  order: Order,
  objections: Objection[],
  alignment: Alignment,
  cleared: boolean,
): Difference[] {
  const { a, b } = matching;
  const objected = new Set(objections.flatMap((objection) => [objection.a, objection.b]));
  const open = (x?: Span, y?: Span): Difference => difference(x, y, cleared, cleared ? 'verifier' : 'veto:unexplained');
  const leftover = (term: Term, x?: Term, y?: Term): Difference[] => {
    const excuse = alignment.excused.get(term);
    return objected.has(term) ? [] : [excuse ? difference(x, y, true, excuse) : open(x, y)];
  };
  const doubtful = new Set(alignment.doubtful);
  const changed = matching.pairs.filter(
    (pair) => !objected.has(pair.a) && (doubtful.has(pair) || pair.a.text !== pair.b.text),
  );
  const filler = (term: Term, x?: Term, y?: Term): Difference =>
    alignment.tenseDiffers && /^(?:be|do|have)$/.test(term.key)
      ? open(x, y)
      : difference(x, y, true, term.role === 'courtesy' ? 'politeness' : 'function word');
  const all = [
    ...objections.map((objection) => difference(objection.a, objection.b, false, objection.veto)),
    ...matching.onlyA.flatMap((term) => leftover(term, term)),
    ...matching.onlyB.flatMap((term) => leftover(term, undefined, term)),
    ...changed.map((pair) =>
      doubtful.has(pair) ? open(pair.a, pair.b) : difference(pair.a, pair.b, true, kindOf(pair)),
    ),
    ...order.moved.map((block) => difference(...extent(block, matching), true, 'move')),
    ...order.tangled.filter((block, at) => block.rank < at).map((block) => open(...extent(block, matching))),
    ...ownFillers(a, b).map((term) => filler(term, term)),
    ...ownFillers(b, a).map((term) => filler(term, undefined, term)),
  ];
  return all.sort((x, y) => Number(x.harmless) - Number(y.harmless));
}

function kindOf({ a, b, kin }: Pair): string {
  if (kin) return kin;
  if (a.text.toLowerCase() === b.text.toLowerCase()) return 'capitals';
  if (a.role === 'number' || a.role === 'unit') return `${a.role} spelling`;
  if (a.word === b.word && a.role !== 'ask') return 'contraction';
  if (!a.entry || !b.entry || a.text.includes(' ') || b.text.includes(' ')) return 'synonym';
  return a.entry.form === b.entry.form ? 'spelling' : 'inflection';
}

function extent(block: Block, matching: Matching): [Span, Span] {
  const within = (side: 'a' | 'b'): Span => {
    const ends = [first(block)[side], last(block)[side]];
    const [start, end] = [Math.min(...ends.map((term) => term.start)), Math.max(...ends.map((term) => term.end))];
    return { start, end, text: matching[side].text.slice(start, end) };
  };
  return [within('a'), within('b')];
}

function ownFillers(own: Reading, other: Reading): Term[] {
  const shared = new Set(other.fillers.map(({ text }) => text.toLowerCase()));
  return own.fillers.filter(({ text }) => !shared.has(text.toLowerCase()));
}
