import { lookUp } from '../text/lexicon.js';
import { anyOf, keysByWord, patternOf, wordSet } from '../text/word-lists.js';

/** Instructions and courtesies are looked for only this near the ends of a text. */
const REACH = 400;

const OPENERS = wordSet('ordinary openers');
const FOREIGN_OPENERS = wordSet('foreign markers');
const OBJECT_OPENERS = wordSet('object openers');
const CONTRACTIONS = keysByWord('contractions');

const ONLY_COURTESY = new RegExp(String.raw`^(?:${anyOf('greetings', 'thanks', 'please')}[\s,.!。！]*){1,3}$`, 'iu');
const GREETING = new RegExp(String.raw`^${anyOf('greetings')}(?:([,.!]+\s+|\s[-–—]\s|\s*\n\s*|[，！。、]\s*)| )`, 'iu');
const PLEASE = new RegExp(String.raw`^${anyOf('please')}(?:,? |(?<=\p{sc=Han})，?)`, 'iu');
/** In a list after a colon, a last "thanks" may be an item. */
const CLOSING_THANKS = new RegExp(
  String.raw`(?:(?<=[.?!])\s+|(?<=[。？！])\s*|,(?<!:\s[^.?!]*)\s+)${anyOf('thanks', 'please')}[.!?。！]*$`,
  'iu',
);
const CLOSING_PLEASE = new RegExp(
  String.raw`(?<!\b${anyOf('words before the verb please')}) (?:please|pls|plz)[.!?]*$`,
  'u',
);
/** After a symbol a mark may be syntax ("$?", "cd .."), and so may "!" after a number or a lone letter. */
const CLOSING_MARK = /(?<=[\p{L}\p{N})\]"'”’`]|\b[A-Z](?:\+\+|#)|\d%)(?:[.。？！]| ?\?)$|(?<=\p{L}{2})[?!]+$/u;
const ASKS = new RegExp(String.raw`(?:^|[,.:;?!\n] ?)${anyOf('question openers', 'auxiliaries')}\b[^.?!\n]*$`, 'i');
const STATES = new RegExp(String.raw`\b(?:${anyOf('auxiliaries', 'subject pronouns')}|\w{3,}ed)\b[^.?!\n]*$`, 'i');
/** Cues such as "translate", after which a greeting or a "please" may be the very text that is asked about. */
const SHOWS = new RegExp(
  String.raw`\b(?:${anyOf('about wording', 'case-sensitive operations', 'showing verbs')}\b|${anyOf('sample markers')}\b[\w ]{0,24}:)`,
  'i',
);
/** Cues that follow the text that is asked about: "Hello, how are you in French?" */
const SHOWS_AFTER = new RegExp(String.raw`\b(?:lyrics|chords|meaning|in ${anyOf('languages')})[.?!]*$`, 'i');
/** A last mark that may be code: "the macro vec!", "the type String?", the full stop of a Prolog clause. */
const ENDS_IN_CODE = /\b(?:macro|method|regexp?|pattern|type) \w+[?!]$|\n.*\w\(.*\)\.$/;
const END_OF_PROSE = /["“„«`:=<>{}[\]|\\(\n\t]|(?<![\p{L}\p{N}])['‘]/u;
const FIRST_WORD = /(?<=^|\p{L}{2}[.?!] )(?:I|\p{Lu}\p{Ll}+)(?=['’]\p{Ll}|,? ([\p{L}\p{N}]+)|,? ?$)/gu;
const CONTRACTED = patternOf([...CONTRACTIONS.keys()].filter((word) => !word.includes(' '))).replaceAll("'", "['’]");
const CONTRACTION = new RegExp(String.raw`(?<![^ ])${CONTRACTED}(?= (\w+|\S)|,|$)`, 'gi');

/** "Polish" may be a name, so it is an ordinary word only as a verb before its object: "Polish the car". */
function isOrdinary(first: string, next = ''): boolean {
  const word = first.toLowerCase();
  if (OPENERS.has(word) || CONTRACTIONS.has(word)) return true;
  const entry = lookUp(word);
  if (FOREIGN_OPENERS.has(word)) return word.length > 2;
  if (!entry?.common) return false;
  return !entry.proper || ((entry.parts.includes('v') || word === 'may') && OBJECT_OPENERS.has(next.toLowerCase()));
}

/** "Hello, Dolly" and "hello world" hold no greeting, nor "Please Please Me" a courtesy: a request must follow. */
function withoutOpening(text: string): string {
  const [greeting, pause] = GREETING.exec(text) ?? [];
  const opening = greeting ?? PLEASE.exec(text)?.[0];
  if (!opening) return text;
  const rest = withoutOpening(text.slice(opening.length, REACH)) + text.slice(REACH);
  const [, word = '', next] = /^([\p{L}\p{N}]*)\S* ?(\p{L}*)/u.exec(rest) ?? [];
  const lower = word.toLowerCase();
  if (!greeting) return word === lower || word === 'I' ? rest : text;
  const asks = OPENERS.has(lower) || CONTRACTIONS.has(lower);
  const isName = word !== lower && !isOrdinary(word, next);
  return asks || (pause && (!isName || /[.!\n]/.test(pause))) ? rest : text;
}

function withoutClosing(text: string): string {
  const [body, tail] = [text.slice(0, -REACH), text.slice(-REACH)];
  const end = tail.replace(CLOSING_THANKS, '').replace(CLOSING_PLEASE, '');
  const [asks, questions] = [ASKS.test(end.slice(0, -1)), end.endsWith('?')];
  // Only its mark makes a question of "The order was cancelled?", and no question needs that of "when do I use save!"
  const matters = questions
    ? !asks && (STATES.test(end.slice(0, -1)) || ENDS_IN_CODE.test(end))
    : (asks && /\w!$/.test(end)) || ENDS_IN_CODE.test(end);
  return body + (matters ? end : end.replace(CLOSING_MARK, ''));
}

/** "Who's called" may be "who has called", so it stays. So does one that is only mentioned: "it's or its", "use it's". */
function expanded(word: string, next = ''): string {
  if (/^(?:and|or|vs|versus|means?)$/.test(next) || (!next && /['’](?:s|re|ve|ll|m)$/.test(word))) return word;
  const full = CONTRACTIONS.get(word.replace('’', "'").replace(/^I(?=['mv])/, 'i'));
  if (!full || (full.endsWith(' is') && lookUp(next)?.form === 'past')) return word;
  return word.startsWith('I') ? `I${full.slice(1)}` : full;
}

/**
 * A text without what never changes its answer: greetings, thanks, a leading or trailing "please", closing punctuation,
 * contractions, and the capital of a sentence's first word where that is an ordinary word. Quotations, code and samples
 * of text stay as they are. Two texts with one normal form ask the same, unless it is empty.
 */
export function normalForm(text: string): string {
  const whole = text.includes('\n') ? text.trimEnd() : text.trim();
  if (ONLY_COURTESY.test(whole)) return '';
  const opened = SHOWS_AFTER.test(whole.slice(-REACH)) ? whole : withoutOpening(whole);
  const shows = SHOWS.exec(opened.slice(0, REACH));
  const showsLater = shows
    ? /[.?!\n]\s/.test(opened.slice(0, shows.index))
    : SHOWS.test(opened.slice(REACH).slice(-REACH));
  // In "Hi, I am Bob. Translate that", the greeting is part of what must be translated.
  if (showsLater) return whole;
  const closed = shows ? opened : withoutClosing(opened.replace(/^¿(?=[^¿]*$)/, ''));
  const unshown = shows ? closed.slice(0, shows.index + shows[0].length) : closed;
  const prose = unshown.slice(0, END_OF_PROSE.exec(unshown)?.index);
  const lowered = prose.replace(FIRST_WORD, (word, next) => (isOrdinary(word, next) ? word.toLowerCase() : word));
  return lowered.replace(CONTRACTION, expanded) + closed.slice(prose.length);
}
