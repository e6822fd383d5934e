import type { Reading } from '../../text/term.js';
import { splitWords } from '../../text/words.js';
import type { Argument } from './action.js';

const wordsOf = (text: string): Set<string> => new Set(splitWords(text));

/** By its lower case, every spelling of each word, in order. */
function spellingsIn(text: string): Map<string, string> {
  const spellings = new Map<string, string>();
  for (const word of wordsOf(text)) {
    spellings.set(word.toLowerCase(), `${spellings.get(word.toLowerCase()) ?? ''} ${word}`);
  }
  return spellings;
}

/** A request, and the values of the calls that it led to. */
export interface Witness {
  text: string;
  values: readonly Argument[];
}

const wordsUsed = (values: readonly Argument[]): Set<string> =>
  wordsOf(values.map(({ value }) => (typeof value === 'string' ? value : '')).join(' '));

/** "Oslo" or "oslo": the dictionary knows it as a name and as nothing else. */
function isKnownName(word: string, { terms }: Reading): boolean {
  return terms.some(
    (term) => term.word === word && term.entry?.proper && !term.entry.common && /^\p{L}\p{Ll}+$/u.test(term.text),
  );
}

/**
 * What the model copied letter for letter may be case-sensitive, as "Makefile" is. Another spelling will do only for a
 * known name, or if a witness shows the model turning that spelling into this one.
 */
export function sameCase(
  values: readonly Argument[],
  { asked, stored }: { asked: Reading; stored: Reading },
  witnesses: readonly Witness[],
): boolean {
  const used = wordsUsed(values);
  const [here, there] = [spellingsIn(asked.text), spellingsIn(stored.text)];
  return [...wordsOf(stored.text)].every((copied) => {
    const word = copied.toLowerCase();
    if (!used.has(copied) || !here.has(word) || here.get(word) === there.get(word)) return true;
    const turns = (witness: Witness): boolean =>
      spellingsIn(witness.text).get(word) === here.get(word) && wordsUsed(witness.values).has(copied);
    return (isKnownName(word, asked) && isKnownName(word, stored)) || witnesses.some(turns);
  });
}
