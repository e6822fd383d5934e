import { CATEGORY, type Lexicon } from '../text/lexicon.js';
import { isContent, type Reading, type Term } from '../text/term.js';
import { inOneSlot, type Matching, MOST_LEFTOVERS } from './match.js';
import type { Order } from './order.js';

const BEINGS = [CATEGORY.person, CATEGORY.animal];
const WORKS = [CATEGORY.artifact, CATEGORY.communication];
const CONTAINERS = [CATEGORY.artifact, CATEGORY.substance, CATEGORY.quantity];
const CONTENTS = [CATEGORY.food, CATEGORY.substance];

/** A preposition that is slack in most phrases, and decisive with these nouns. */
export function tellingLink(
  matching: Matching,
  { absorbed }: Order,
  lexicon: Lexicon,
): { a?: Term | undefined; b?: Term | undefined } | undefined {
  const { a, b, onlyA, onlyB } = matching;
  const isOneOf = (term: Term | undefined, categories: number[]): boolean =>
    term?.role === 'word' && categories.includes(lexicon.meaning(term.key)?.category ?? -1);

  // "a bottle of water" is no "water bottle".
  const holds = (link: Term, reading: Reading): boolean => {
    const head = reading.terms[link.index - 1];
    const container = head?.role === 'unit' || isOneOf(head, CONTAINERS);
    return link.key === 'of' && absorbed.has(link) && container && isOneOf(objectOf(link, reading), CONTENTS);
  };
  // "on the box" is not "in the box", nor "a picture of Ann" "a picture for Ann".
  const differ = (x: Term, y: Term): boolean => {
    const [head, object, keys] = [a.terms[x.index - 1], objectOf(x, a), [x.key, y.key].sort().join('/')];
    if (!object || !matching.partners.has(object) || !inOneSlot(x, y, matching)) return false;
    if (keys === 'in/on') return isOneOf(object, [CATEGORY.artifact]);
    return keys === 'for/of' && isOneOf(head, WORKS) && (object.role === 'name' || isOneOf(object, BEINGS));
  };

  const [linksA = [], linksB = []] = [onlyA, onlyB].map((terms) =>
    terms.filter(({ role }) => role === 'link').slice(0, MOST_LEFTOVERS),
  );
  for (const x of linksA) {
    const y = linksB.find((other) => differ(x, other));
    if (y || holds(x, a)) return { a: x, b: y };
  }
  const held = linksB.find((link) => holds(link, b));
  return held && { b: held };
}

function objectOf({ index }: Term, { terms }: Reading): Term | undefined {
  return terms.slice(index + 1, index + 3).find(isContent);
}
