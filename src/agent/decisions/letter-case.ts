import type { Argument } from './action.js';

const wordsOf = (text: string): Set<string> => new Set(text.match(/[\p{L}\p{M}\p{N}]+/gu));

/** By its lower case, every spelling of each word, in order. */
function spellingsIn(text: string): Map<string, string> {
  const spellings = new Map<string, string>();
  for (const word of wordsOf(text)) {
    spellings.set(word.toLowerCase(), `${spellings.get(word.toLowerCase()) ?? ''} ${word}`);
  }
  return spellings;
}

/**
 * What the model copied letter for letter may be case-sensitive, as "Makefile" is. Another spelling will do only if
 * one of the `witnesses`, which are requests that led to the same call, has it too.
 */
export function sameCase(
  values: readonly Argument[],
  { asked, stored }: { asked: string; stored: string },
  witnesses: readonly string[],
): boolean {
  const used = wordsOf(values.map(({ value }) => (typeof value === 'string' ? value : '')).join(' '));
  const copied = [...wordsOf(stored)].filter((word) => used.has(word)).map((word) => word.toLowerCase());
  const [here, there] = [spellingsIn(asked), spellingsIn(stored)];
  return copied
    .filter((word) => here.has(word) && here.get(word) !== there.get(word))
    .every((word) => witnesses.some((text) => spellingsIn(text).get(word) === here.get(word)));
}
