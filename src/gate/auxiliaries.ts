import { isContent, type Reading, type Term } from '../text/term.js';
import { wordSet } from './grammar.js';
import type { Matching, Pair } from './match.js';

const BE = wordSet('is are am was were');
const HAVE = wordSet('has have had');
const SPEAKER = wordSet('i my we our');

/** What a whole text holds. Found once, since every term of a long text may ask. */
interface Traits {
  be: boolean;
  being: boolean;
  have: boolean;
  /** The "you" of "how do you boil an egg" is anyone. That of "how do you use my data", or "how do you work", is not. */
  youIsListener: boolean;
  /** The fillers' keys, by where they start. */
  fillerAt: Map<number, string>;
}

const known = new WeakMap<Reading, Traits>();

function traitsOf(reading: Reading): Traits {
  const found = known.get(reading);
  if (found) return found;
  const { terms, fillers } = reading;
  const all = [...fillers, ...terms];
  const traits = {
    be: all.some(({ key, word }) => key === 'be' || BE.has(word)),
    being: all.some(({ word }) => word === 'being'),
    have: all.some(({ word }) => HAVE.has(word)),
    youIsListener: terms.some(({ key }) => SPEAKER.has(key)) || terms.filter(isContent).length < 2,
    fillerAt: new Map(fillers.map(({ start, key }) => [start, key])),
  };
  known.set(reading, traits);
  return traits;
}

/** Whether the small words that a reading drops or merges give two paired terms different senses. */
export function differsInGrammar({ a, b }: Pair, matching: Matching): boolean {
  return marksAlone(a, b, matching.a, matching.b) || marksAlone(b, a, matching.b, matching.a);
}

const endsInYou = ({ text }: Term): boolean => /\byou$/i.test(text);
const fillerAfter = ({ end }: Term, reading: Reading): string | undefined => traitsOf(reading).fillerAt.get(end + 1);

function marksAlone(term: Term, twin: Term, own: Reading, other: Reading): boolean {
  if (term.index === 0 && /[.!]\s*$/.test(other.text.slice(-8)) && doubts(own)) return true;
  if (term.role === 'scope') return /^th[eo]se$/.test(term.word) && term.word !== twin.word;
  if (term.key === 'how') return endsInYou(term) && !endsInYou(twin) && traitsOf(own).youIsListener;
  // "Is there a holiday?" is not "Is it a holiday?"
  if (term.key === 'whether') return fillerAfter(term, own) === 'there' && fillerAfter(twin, other) === 'it';
  // "What are you doing?" is not "What do you do?"
  if (term.key === 'do') return term.word === 'doing' && twin.word !== 'doing' && traitsOf(own).be;
  if (term.entry?.form !== 'past' || twin.entry?.form !== 'past') return false;
  const underWay = /\bbeing\s+$/i.test(own.text.slice(Math.max(0, term.start - 8), term.start));
  return (underWay && !traitsOf(other).being && !other.keywords) || isPassiveAlone(term, twin, own, other);
}

/** A statement that only its mark makes a question: "The order was cancelled?" */
function doubts(reading: Reading): boolean {
  const { terms, fillers, text, pastVerbs } = reading;
  if (!text.trimEnd().endsWith('?') || terms.some(({ role }) => role === 'ask' || role === 'modal')) return false;
  const finite = pastVerbs > 0 || traitsOf(reading).be || terms.at(-1)?.entry?.form === 'past';
  return finite && !fillers.some(({ role }) => role === 'courtesy');
}

/** "I was sent it" is not "I sent it". A search box's "card declined" may be either. */
function isPassiveAlone(verb: Term, twin: Term, own: Reading, other: Reading): boolean {
  const [subject, twinSubject] = [own.terms[verb.index - 1], other.terms[twin.index - 1]];
  if (!subject || subject.key !== twinSubject?.key || (other.keywords && subject.role !== 'ask')) return false;
  const auxiliary = verb.filler === 'be' || (!verb.filler && !verb.pause && traitsOf(other).have);
  return auxiliary && traitsOf(own).be && !traitsOf(other).be;
}
