import { isContent, isHyphenated, type Reading, type Term } from '../../text/term.js';
import { type Matching, mirrored, type Pair } from '../match.js';
import { isPassive } from '../order.js';

/** Whether something that both texts say plays another part in each. */
export function isRecast(matching: Matching): boolean {
  return (
    matching.pairs.some((pair) => hasChangedPart(pair, matching)) ||
    [matching, mirrored(matching)].some(
      (side) => ownsWhatItActsOn(side) || hasObjectTurnedSubject(side) || asksMethodNotMechanism(side),
    )
  );
}

/** A shared term that plays another part: "I" for "me", "charged" for "was charged", "3 rooms" for "3 nights". */
function hasChangedPart(pair: Pair, { a, b, partners }: Matching): boolean {
  const [beforeA, beforeB] = [a.terms[pair.a.index - 1], b.terms[pair.b.index - 1]];
  // "What happens when it ends?" does not ask when it ends.
  if ([pair.a.role, pair.b.role].sort().join() === 'ask,join') return true;
  if (pair.a.role === 'number') {
    const [x, y] = [a.terms[pair.a.index + 1], b.terms[pair.b.index + 1]];
    // The "one" of "one-way" counts nothing.
    if (isHyphenated(pair.a, a) !== isHyphenated(pair.b, b) && x?.key !== y?.key) return true;
    const counts = (term: Term | undefined): term is Term => isContent(term) && !term?.pause && !term?.filler;
    return counts(x) && counts(y) && partners.get(x) !== y && (partners.has(x) || partners.has(y)) && x.role !== 'unit';
  }
  if (pair.a.role === 'person' && pair.a.word !== pair.b.word) {
    if (pair.a.key !== 'i') return true;
    const verb = pair.a.word === 'me' ? beforeA : beforeB;
    return verb !== undefined && partners.has(verb);
  }
  const sameSubject =
    beforeA !== undefined && beforeA.role !== 'ask' && partners.has(beforeA) && partners.get(beforeA) === beforeB;
  const animate = beforeA?.role === 'name' || beforeA?.role === 'person';
  return sameSubject && animate && isPassive(pair.a, a) !== isPassive(pair.b, b);
}

/** An owner in one text does the shared verb in the other: "read my boss's email", "my boss reads my email". */
function ownsWhatItActsOn({ a, b, pairs, partners }: Matching): boolean {
  return pairs.some((owner) => {
    const [owned, next] = [a.terms[owner.a.index + 1], b.terms[owner.b.index + 1]];
    const verb = next && isContent(next) && !next.pause ? partners.get(next) : undefined;
    return owned?.filler === "'s" && partners.has(owned) && verb?.verb === true && verb.index < owner.a.index;
  });
}

/** "Must I give a landlord notice?" against "Must a landlord give notice?" */
function hasObjectTurnedSubject({ a, b, pairs, partners }: Matching): boolean {
  return pairs.some(({ a: verb, b: twin }) => {
    const object = afterOwner(verb, a);
    const subject = verb.verb && isContent(object) && !object?.pause ? partners.get(object as Term) : undefined;
    if (subject?.index !== twin.index - 1 || twin.filler || twin.pause || twin.entry?.form !== 'base') return false;
    const start = b.terms[subject.index - 1]?.role === 'person' ? subject.index - 1 : subject.index;
    const lead = b.text.slice(b.terms[start - 1]?.start, b.terms[start]?.start);
    return b.terms[start - 1]?.role === 'modal' || /\b(?:do|does|did)\b/i.test(lead);
  });
}

function afterOwner({ index }: Term, { terms }: Reading): Term | undefined {
  return terms[index + (terms[index + 1]?.key === 'my' ? 2 : 1)];
}

/** "How do I run a pump?" against "How does a pump work?" */
function asksMethodNotMechanism({ b, pairs }: Matching): boolean {
  return pairs.some(
    ({ a: own, b: other }) =>
      own.key === 'how' && /\b(?:i|we|to)$/i.test(own.text) && /^how does\b/i.test(b.text.slice(other.start)),
  );
}
