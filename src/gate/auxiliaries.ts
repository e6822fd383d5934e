import { wordSet } from './grammar.js';
import type { Matching, Pair } from './match.js';
import { isContent, type Reading, type Term } from './term.js';

const BE = wordSet('is are am was were');
const SPEAKER = wordSet('i my we our');

/** Whether the small words that a reading drops or merges give two paired terms different senses. */
export function differsInGrammar({ a, b }: Pair, matching: Matching): boolean {
  return marksAlone(a, b, matching.a, matching.b) || marksAlone(b, a, matching.b, matching.a);
}

function marksAlone(term: Term, twin: Term, own: Reading, other: Reading): boolean {
  if (term.index === 0 && doubts(own) && /[.!]\s*$/.test(other.text.slice(-8))) return true;
  if (term.role === 'scope') return /^th[eo]se$/.test(term.word) && term.word !== twin.word;
  if (term.key === 'how') return addressesListener(term, own) && !/\byou$/i.test(twin.text);
  // "Is there a holiday?" is not "Is it a holiday?"
  if (term.key === 'whether') return followedBy(term, own, 'there') && followedBy(twin, other, 'it');
  // "What are you doing?" is not "What do you do?"
  if (term.key === 'do') return term.word === 'doing' && twin.word !== 'doing' && uses(own, isBe);
  if (term.entry?.form !== 'past' || twin.entry?.form !== 'past') return false;
  const isBeing = ({ word }: Term): boolean => word === 'being';
  if (/\bbeing\s+$/i.test(own.text.slice(Math.max(0, term.start - 8), term.start))) {
    if (!uses(other, isBeing) && !other.keywords) return true;
  }
  return isPassiveAlone(term, twin, own, other);
}

/** The "you" of "how do you boil an egg" is anyone. That of "how do you use my data", or "how do you work", is not. */
function addressesListener(how: Term, { terms }: Reading): boolean {
  return /\byou$/i.test(how.text) && (terms.some(({ key }) => SPEAKER.has(key)) || terms.filter(isContent).length < 2);
}

/** A statement that only its mark makes a question: "The order was cancelled?" */
function doubts(reading: Reading): boolean {
  const { terms, fillers, text, pastVerbs } = reading;
  if (!text.trimEnd().endsWith('?') || terms.some(({ role }) => role === 'ask' || role === 'modal')) return false;
  const finite = pastVerbs > 0 || uses(reading, isBe) || terms.at(-1)?.entry?.form === 'past';
  return finite && !fillers.some(({ role }) => role === 'courtesy');
}

function followedBy({ end }: Term, { fillers }: Reading, key: string): boolean {
  return fillers.some((filler) => filler.key === key && filler.start === end + 1);
}

const isBe = ({ key, word }: Term): boolean => key === 'be' || BE.has(word);
const uses = ({ terms, fillers }: Reading, test: (term: Term) => boolean): boolean =>
  fillers.some(test) || terms.some(test);

/** "I was sent it" is not "I sent it". A search box's "card declined" may be either. */
function isPassiveAlone(verb: Term, twin: Term, own: Reading, other: Reading): boolean {
  const [subject, twinSubject] = [own.terms[verb.index - 1], other.terms[twin.index - 1]];
  if (!subject || subject.key !== twinSubject?.key || (other.keywords && subject.role !== 'ask')) return false;
  const auxiliary =
    verb.filler === 'be' || (!verb.filler && !verb.pause && uses(other, ({ word }) => /^ha(?:s|ve|d)$/.test(word)));
  return auxiliary && uses(own, isBe) && !uses(other, isBe);
}
