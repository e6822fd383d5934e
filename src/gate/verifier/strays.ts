import type { Language } from '../../text/language.js';
import { CATEGORY, type Sense } from '../../text/lexicon.js';
import { isContent, isHyphenated, type Reading, type Term } from '../../text/term.js';
import { wordSet } from '../grammar.js';
import { areOne, senseOverlap } from '../kinship.js';
import { inOneSlot, type Matching } from '../match.js';
import { lemmaOf } from './relations.js';

const SLACK_LINKS = wordSet('of for in on at with using about');
const GOAL_LINKS = wordSet('to into in on as');
const SLACK_SCOPES = wordSet('some any this that also much many each');
const OTHER_PEOPLE = wordSet('we he she they his her their');
const POINTED_QUESTIONS = new Set(['why', 'when', 'where', 'who', 'how much', 'how many', 'how long', 'how often']);
const OPEN_ENDED = wordSet('happen kind type sort');
const ASKS_WHY = wordSet('what why how explain reason cause explanation');
const PARTICLES = wordSet('up down off out');
/** In software each of these is an operation of its own, with other consequences than its synonyms'. */
const DESTRUCTIVE = wordSet('drop kill truncate purge wipe destroy');
const CONVERSES = wordSet('get/give give/take get/send give/receive');
const PREFIX = /^(?:re|pre|post|over|under|sub|super|semi|multi|co|out)$/;
const SURE_SAME_VERB = 0.2;

/** Whether a stray of the first text is one that no rewording accounts for. `others` are the second text's strays. */
export function isIndispensable(term: Term, others: Term[], side: Matching, language: Language): boolean {
  const { a, b } = side;
  if (term.fixed) return !isHyphenated(term, a);
  const restatedIn = restating(term.key, language);
  switch (term.role) {
    case 'word':
      return (DESTRUCTIVE.has(term.key) && term.verb) || isRelationOfPerson(term, others, side);
    case 'scope':
      return !SLACK_SCOPES.has(term.key) && !restatedIn(others);
    case 'number':
    case 'time':
      return !restatedIn(others) && !isPronounOne(term, a);
    case 'unit':
      return a.terms[term.index - 1]?.role === 'number';
    case 'modal':
      // "Can dogs swim?" is not "Do dogs swim?"
      return term.index === 0 && b.terms[0]?.key === 'whether' && !others.some(isContent);
    case 'link':
      return isInserted(term, side) || changesVerb(term, others, side, language);
    case 'ask':
      return isOtherQuestion(term, others, side, language);
    default:
      return false;
  }
}

function restating(key: string, language: Language): (terms: Term[]) => boolean {
  return (terms) => terms.some((other) => language.listsLoosely(key, lemmaOf(other)));
}

function isPronounOne({ word, filler, index }: Term, { terms }: Reading): boolean {
  return word === 'one' && (filler === 'the' || terms[index - 1]?.key === 'what');
}

/** "Who is the author of Emma?" is not "Who is Emma?" */
function isRelationOfPerson({ index }: Term, others: Term[], { a, b }: Matching): boolean {
  return a.terms[index + 1]?.key === 'of' && b.terms[0]?.key === 'who' && !others.some(isContent);
}

function isOtherQuestion(ask: Term, others: Term[], side: Matching, language: Language): boolean {
  const { a, b, onlyA } = side;
  const next = a.terms[ask.index + 1];
  const measured = ask.key === 'how much' && isContent(next) && !next?.filler ? next : undefined;
  // "How much paint" asks for an amount, and never for a price.
  const amount = (measured && side.partners.has(measured)) || (ask.key === 'how much' && next?.key === 'can');
  const restatedIn = restating(amount ? 'how many' : ask.key, language);
  const isSecond = onlyA.some(({ key, index }) => key === 'and' && a.terms[index + 1]?.role === 'ask');
  if (isSecond && a.terms.some((term) => term.role === 'ask' && side.partners.has(term))) return true;
  const pointed = POINTED_QUESTIONS.has(ask.key);
  if ((pointed || ask.key === 'how') && asksYesOrNo(b) && !asksYesOrNo(a) && !restatedIn(others)) return true;
  // "How much interest did I earn?" is "What was the interest that I earned?"
  if (measured && side.partners.get(measured)?.filler === 'the' && others.some(({ key }) => key === 'what'))
    return false;
  const isPerson = (term: Term): boolean => language.lexicon.meaning(term.key)?.category === CATEGORY.person;
  // "Who painted it?" is "Which painter made it?"
  if (ask.key === 'who' && others.some((term) => isPerson(term) && b.terms[term.index - 1]?.word === 'which'))
    return false;
  // "What makes it …" asks why, but not every "make" does.
  if (ask.key === 'why' && !b.terms.some(({ key }) => ASKS_WHY.has(key))) return true;
  if (pointed) return !restatedIn(b.terms);
  const open = asksWhichOfShared(ask, side) || (ask.key === 'what' && OPEN_ENDED.has(next?.key ?? ''));
  if (open && (asksYesOrNo(b) || b.terms[0]?.key === 'when')) return true;
  const rest = b.terms.filter(({ key }) => key !== 'give');
  if (ask.key === 'explain') return !restatedIn(rest) && !rest.some(({ role }) => role === 'ask');
  const defines =
    ask.key === 'what' && a.terms.length <= 4 && a.fillers[0]?.key === 'be' && a.terms[1]?.filler !== 'the';
  return defines && !onlyA.some(isContent) && !b.keywords && !restatedIn(rest);
}

/** "what currencies …", where the other text has the currencies too. */
export function asksWhichOfShared({ key, index }: Term, { a, partners }: Matching): boolean {
  const next = a.terms[index + 1];
  return key === 'what' && next !== undefined && !next.filler && !next.verb && isContent(next) && partners.has(next);
}

function asksYesOrNo({ terms, fillers, text }: Reading): boolean {
  if (terms[0]?.key === 'whether') return true;
  if (terms.some(({ role, key }) => role === 'ask' && key !== 'whether')) return false;
  // "Can you freeze rice?" reads as a polite order, but may be a real question.
  const canYou = text.trimEnd().endsWith('?') && fillers.some((filler) => /^can you$/i.test(filler.text));
  return canYou || terms[0]?.role === 'modal';
}

/** A preposition between a verb and what is its object in the other text: "cook rice", "cook with rice". */
function isInserted({ index, key }: Term, { a, b, partners }: Matching): boolean {
  const [verb, object] = [a.terms[index - 1], a.terms[index + 1]];
  const [twin, twinObject] = [verb && partners.get(verb), object && partners.get(object)];
  if (!verb?.verb || !twin || b.keywords || PARTICLES.has(key) || object?.verb) return false;
  return twinObject?.index === twin.index + 1;
}

/** A particle that only one text gives to a shared verb: "give up" is not "give", though "chop up" is "chop". */
function changesVerb(particle: Term, others: Term[], { a, partners }: Matching, { lexicon }: Language): boolean {
  if (!PARTICLES.has(particle.key) || others.some(isContent)) return false;
  const verb = a.terms.slice(0, particle.index).findLast((term) => term.verb);
  if (!verb || !partners.has(verb)) return false;
  const sensesOf = (lemma: string): Sense[] => lexicon.meaning(lemma)?.senses ?? [];
  return senseOverlap(sensesOf(verb.key), sensesOf(`${verb.key}_${particle.key}`), areOne) < SURE_SAME_VERB;
}

/** Two strays that put different things in one place: "for her" and "from her", "cold" and "colder". */
export function areRivals(x: Term, y: Term, matching: Matching): boolean {
  const { a, b, partners } = matching;
  // "What day" is not "what time".
  const asksMeasure = (term: Term, { terms }: Reading): boolean =>
    terms[term.index - 1]?.key === 'what' && !term.filler;
  if ((x.role === 'unit' || y.role === 'unit') && asksMeasure(x, a) && asksMeasure(y, b)) return true;
  if (x.role !== y.role) return false;
  switch (x.role) {
    case 'word':
      if (CONVERSES.has([x.key, y.key].sort().join('/')) && inOneSlot(x, y, matching)) return true;
      return lemmaOf(x) === lemmaOf(y) || isPrefixed(x.key, y.key) || isPrefixed(y.key, x.key);
    case 'modal':
      return (x.index === 0 && y.index === 0) || /^can\/(?:must|should)$/.test([x.key, y.key].sort().join('/'));
    case 'person':
      return (OTHER_PEOPLE.has(x.key) || OTHER_PEOPLE.has(y.key)) && inOneSlot(x, y, matching);
    case 'link':
      if (SLACK_LINKS.has(x.key) && SLACK_LINKS.has(y.key)) return false;
      if (isChosenByVerb(x, matching.onlyA) && isChosenByVerb(y, matching.onlyB)) return false;
      return [-1, 1].every((step) => {
        const [here, there] = [a.terms[x.index + step], b.terms[y.index + step]];
        return here ? there !== undefined && partners.get(here) === there : !there;
      });
    default:
      return false;
  }
}

/** Where the verb has changed, its preposition changes with it: "add it to the list", "put it on the list". */
function isChosenByVerb(link: Term, leftovers: Term[]): boolean {
  return GOAL_LINKS.has(link.key) && leftovers.some(({ verb, index }) => verb && index < link.index);
}

const isPrefixed = (word: string, stem: string): boolean =>
  word.endsWith(stem) && PREFIX.test(word.slice(0, -stem.length));
