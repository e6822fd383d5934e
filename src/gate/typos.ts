import type { Lexicon } from '../text/lexicon.js';

const VOWELS = 'aeiouy';
const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
const KEYBOARD = 'qwertyuiop asdfghjkl zxcvbnm';
const SHORTEST_WITH_ANY_SLIP = 6;
const SHORTEST_UNLISTED = 8;
const RAREST_INTENDED = 50;

/**
 * Whether `typed` is no word, and one slip of the fingers away from `intended` and from no other common word.
 * The first letter and the last must stand, since "preact" and "mysqli" are not slips.
 */
export function isTypo(typed: string, intended: string, lexicon: Lexicon): boolean {
  if (isMisdoubled(typed, intended)) return !lexicon.entry(typed) && lexicon.entry(intended) !== undefined;
  if (Math.abs(typed.length - intended.length) > 1 || typed[0] !== intended[0] || typed === intended) return false;
  if (!/^[a-z]{3,24}$/.test(typed) || lexicon.entry(typed)) return false;
  let at = 0;
  while (typed[at] === intended[at]) at++;
  const swapped = typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2) === intended;
  const entry = lexicon.entry(intended);
  // Names, of drugs and people above all, lie close together.
  if (!entry?.common || entry.rarity > RAREST_INTENDED) return swapped && intended.length >= SHORTEST_UNLISTED;
  if (swapped) return intended.length > 4 || entry.rarity === 10;
  return (
    intended.length >= SHORTEST_WITH_ANY_SLIP &&
    isSlip(typed, intended, at) &&
    !hasRival(typed, entry.lemma, at, lexicon)
  );
}

/** "neccesary" and "Morroco": the wrong letter doubled. */
function isMisdoubled(typed: string, intended: string): boolean {
  const single = (word: string): string => word.replace(/(.)\1/g, '$1');
  const comparable = typed.length === intended.length && typed.length > SHORTEST_WITH_ANY_SLIP;
  return comparable && typed !== intended && single(typed) === single(intended);
}

function isSlip(typed: string, intended: string, at: number): boolean {
  const [wrong, right] = [typed.charAt(at), intended.charAt(at)];
  if (typed.length < intended.length) return typed.slice(at) === intended.slice(at + 1);
  if (typed.length > intended.length) {
    return typed.slice(at + 1) === intended.slice(at) && (wrong === typed[at - 1] || at < intended.length);
  }
  const confusable =
    (VOWELS.includes(wrong) && VOWELS.includes(right)) ||
    KEYBOARD.includes(wrong + right) ||
    KEYBOARD.includes(right + wrong);
  return confusable && at < typed.length - 1 && typed.slice(at + 1) === intended.slice(at + 1);
}

/** Whether another mending of the same spot also gives a common word. */
function hasRival(typed: string, lemma: string, at: number, lexicon: Lexicon): boolean {
  const head = typed.slice(0, at);
  const mendings = [...LETTERS].map((letter) => head + letter + typed.slice(at));
  mendings.push(...[...VOWELS, ''].map((letter) => head + letter + typed.slice(at + 1)));
  return mendings.some((word) => {
    const rival = lexicon.entry(word);
    return rival?.common === true && rival.rarity <= 20 && rival.lemma !== lemma;
  });
}
