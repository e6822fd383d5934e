import { isChiefly, isContent, type Reading, startsSentence, type Term } from '../text/term.js';
import { differsInGrammar } from './auxiliaries.js';
import { wordSet } from './grammar.js';
import { type Matching, MOST_LEFTOVERS, mirrored, type Pair } from './match.js';
import type { Order } from './order.js';

/** What stage 2 made of a matching. */
export interface Alignment {
  /** Leftovers that are harmless, each with the reason. */
  excused: Map<Term, string>;
  /** Leftovers that are not. */
  strayA: Term[];
  strayB: Term[];
  /** Paired terms whose forms differ in a way that may matter. */
  doubtful: Pair[];
  tenseDiffers: boolean;
  /** Whether every difference is harmless. */
  explained: boolean;
}

const KINDRED_LINKS = wordSet('in/on in/at on/at in/into to/into for/of with/using in/using about/on');
/** With these, "do I" asks for a fact and "should I" for advice. */
const STATIVE = wordSet('have own owe earn pay get weigh know live work');
const DEFINITE = wordSet("the my your our this 's");

/** Stage 2: every difference must have a reason to be harmless. */
export function align(matching: Matching, order: Order): Alignment {
  const excused = new Map<Term, string>();
  const { a, b, onlyA, onlyB } = matching;
  for (const term of order.absorbed) excused.set(term, 'move');
  if (!a.surfaceOnly && !b.surfaceOnly && Math.max(onlyA.length, onlyB.length) <= MOST_LEFTOVERS) {
    for (const side of [matching, mirrored(matching)]) {
      for (const term of side.onlyA) {
        const excuse = excuseFor(term, side);
        if (excuse && !excused.has(term)) excused.set(term, excuse);
      }
    }
  }
  const [strayA = [], strayB = []] = [onlyA, onlyB].map((terms) => terms.filter((term) => !excused.has(term)));
  const doubtful = matching.pairs.filter((pair) => !excused.has(pair.a) && isDoubtful(pair, matching));
  const tenseDiffers = a.pastVerbs !== b.pastVerbs && !(a.keywords && !isAsked(a)) && !(b.keywords && !isAsked(b));
  const settled = strayA.length + strayB.length + doubtful.length + order.tangled.length === 0;
  const explained = settled && !tenseDiffers && (a.terms.length > 0 || a.text.trim() === b.text.trim());
  return { excused, strayA, strayB, doubtful, tenseDiffers, explained };
}

const isAsked = ({ terms }: Reading): boolean => terms.some(({ role }) => role === 'ask' || role === 'modal');
const asks = ({ terms }: Reading, question: string): boolean => terms.some(({ key }) => key === question);

/** Why a leftover of the first text is harmless, if it is. */
function excuseFor(term: Term, side: Matching): string | undefined {
  if (term.role === 'ask') return isFraming(term, side) ? 'framing' : undefined;
  if (term.role === 'link') return isSlackLink(term, side) ? 'preposition' : undefined;
  if (term.role === 'modal') return isSlackModal(term, side) ? 'framing' : undefined;
  if (term.role === 'person') return isSlackPerson(term, side) ? 'pronoun' : undefined;
  const next = side.a.terms[term.index + 1];
  const twin = next && side.partners.get(next);
  return term.word === 'one' && next?.role === 'unit' && twin?.filler === 'a' ? 'number spelling' : undefined;
}

/** "What is the X", "give me the X", "explain X" and a bare "X" ask one thing; "give me a joke" does not define one. */
function isFraming({ key, index }: Term, { a, b, onlyB }: Matching): boolean {
  const rival = onlyB.find(({ role }) => role === 'ask');
  const subject = a.terms[index + 1];
  const owned = a.terms[index + 2]?.filler === "'s";
  const definite = owned || DEFINITE.has(subject?.filler ?? '') || DEFINITE.has(subject?.key ?? '');
  const defines = key === 'what' && a.fillers.some((filler) => filler.key === 'be');
  if (rival) {
    const keys = [key, rival.key].sort().join('/');
    return (keys === 'explain/what' && (key !== 'what' || defines)) || (keys === 'give/what' && definite);
  }
  if (isAsked(b)) return false;
  const commands = b.terms.some((term) => term.verb && isChiefly(term, 'v'));
  if (key === 'how') return b.keywords && commands && b.terms.length > 2;
  return b.keywords && (key === 'give' || (defines && definite));
}

function isSlackLink(term: Term, { a, b, onlyB, partners }: Matching): boolean {
  const object = a.terms[term.index + 1];
  const twin = object && partners.get(object);
  if (!object || !twin || /^(?:number|unit|literal)$/.test(object.role)) return false;
  const rival = b.terms[twin.index - 1];
  if (rival?.role === 'link' && onlyB.includes(rival)) {
    const kindred = KINDRED_LINKS.has(`${term.key}/${rival.key}`) || KINDRED_LINKS.has(`${rival.key}/${term.key}`);
    // A verb chooses its own preposition: "get to" is not "get into", nor "work on" "work in".
    return kindred && !a.terms[term.index - 1]?.verb;
  }
  const measured = term.key === 'of' && a.terms[term.index - 1]?.role === 'unit';
  return measured || (b.keywords && object.role === 'name' && /^(?:in|of|on|using)$/.test(term.key));
}

/** "where can I" is "where do I", but "what can dogs eat" is not "what do dogs eat". */
function isSlackModal({ key, index }: Term, { a, onlyB }: Matching): boolean {
  if (a.terms[index + 1]?.key !== 'i' || onlyB.some(({ role }) => role === 'modal')) return false;
  if (STATIVE.has(a.terms[index + 2]?.key ?? '')) return false;
  if (key === 'can') return a.terms[index - 1]?.key === 'where';
  return key === 'should' && /^(?:where|what|how \w+)$/.test(a.terms.find(({ role }) => role === 'ask')?.key ?? '');
}

/** Instructions do not depend on whose thing it is. */
function isSlackPerson({ key, index }: Term, { a, b, onlyB, partners }: Matching): boolean {
  if (key !== 'my' || !asks(a, 'how') || onlyB.some(({ role }) => role === 'person')) return false;
  const owned = a.terms[index + 1];
  const twin = owned && partners.get(owned);
  return twin !== undefined && b.terms[twin.index - 1]?.role !== 'person' && twin.filler !== "'s";
}

function isDoubtful({ a, b, kin }: Pair, matching: Matching): boolean {
  if (isPunctuated(a, b, matching) || isRecased(a, b, matching)) return true;
  if (matching.a.surfaceOnly || matching.b.surfaceOnly)
    return a.word !== b.word && isContent(a) && !!(a.entry ?? b.entry);
  if (differsInGrammar({ a, b }, matching)) return true;
  if (a.role === 'ask' || !isContent(a) || kin === 'typo') return false;
  if (isDefinedOnlyOnce(a, b, matching)) return true;
  if (a.role === 'unit' || a.role === 'number' || a.word === b.word || !a.entry || !b.entry) return false;
  const exact = (term: Term): boolean => term.fixed || term.role === 'name';
  // What follows a subcommand is an argument: "npm install colors".
  const argument = matching.a.terms[a.index - 1]?.fixed && matching.a.terms[a.index - 2]?.role === 'name';
  if (argument) return true;
  if (a.entry.form === b.entry.form) return !kin && (matching.a.code || matching.b.code);
  if (exact(a) || exact(b) || matching.a.code || matching.b.code) return true;
  return !isHarmlessForm(a, b, matching.a, matching.b) || !isHarmlessForm(b, a, matching.b, matching.a);
}

/** German "Sie" is not "sie", unless one writer uses no capitals at all. */
function isRecased(a: Term, b: Term, matching: Matching): boolean {
  if (!matching.a.surfaceOnly || a.text === b.text || a.word !== b.word || startsSentence(a) || startsSentence(b))
    return false;
  return a.index > 0 && b.index > 0 && [matching.a, matching.b].every(({ text }) => /^\P{L}?\p{Lu}\p{Ll}/u.test(text));
}

/** In code, in another language, or in text that is itself the subject, commas and the like count. */
function isPunctuated(a: Term, b: Term, matching: Matching): boolean {
  if (a.pause === b.pause || a.index === 0 || b.index === 0) return false;
  const marks = ({ pause }: Term): string => pause.replace(/["'“”‘’¿¡\n]/g, '').normalize('NFKC');
  if (marks(a) === marks(b)) return false;
  const { a: first, b: second } = matching;
  if (first.surfaceOnly || second.surfaceOnly) return true;
  const before = first.terms[a.index - 1];
  if (before?.role === 'negation' || (before?.role === 'number' && a.role === 'number' && a.key.length === 3))
    return true;
  // "Int? mean" against "Int! mean", or "dogs, who bite" in code.
  const syntax = [a, b].every((term) => /[?!]/.test(term.pause) && term.text === term.word);
  return syntax || (first.code && before?.role === 'literal' && a.role === 'literal');
}

/** "What is a matrix" is not "what is the matrix", nor "what is time" "what is the time". */
function isDefinedOnlyOnce(a: Term, b: Term, matching: Matching): boolean {
  const articles = [a.filler, b.filler];
  const general = articles.includes('a') || (articles.includes('be') && a.role === 'word' && asks(matching.a, 'what'));
  return articles.includes('the') && general && matching.pairs.length <= 3 && !asks(matching.a, 'how');
}

/** Whether a term's inflection adds nothing that its twin lacks. */
function isHarmlessForm(term: Term, twin: Term, own: Reading, other: Reading): boolean {
  switch (term.entry?.form) {
    case 'plural': {
      // "delete my cards" is not "delete my card", nor "tell me a joke" "tell me jokes".
      const general =
        own.terms.some(({ key }) => /^(?:how|why|whether|can)/.test(key)) || own.keywords || other.keywords;
      // "a recipe for pancakes" is "a pancake recipe".
      const next = other.terms[twin.index + 1];
      const modifies =
        isChiefly(next, 'n') && !next?.filler && !next?.pause && own.terms[term.index - 1]?.role === 'link';
      if (modifies && !term.entry.lexicalised && !isContent(own.terms[term.index + 1])) return true;
      return term.verb || twin.verb || (general && isAsked(own.keywords ? other : own) && !term.entry.lexicalised);
    }
    case 'past':
      return (
        (other.keywords && !own.keywords) ||
        (term.verb && other.fillers.some(({ word }) => word === 'did') && !own.fillers.some(({ key }) => key === 'be'))
      );
    case 'ing':
      if (term.filler === 'the' || own.terms[term.index - 1]?.key === 'my') return false;
      return (
        twin.verb &&
        twin.entry?.form !== 'past' &&
        (!term.entry.lexicalised || own.terms[term.index + 1]?.filler !== '')
      );
    default:
      return true;
  }
}
