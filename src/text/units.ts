import { keysByWord } from './word-lists.js';

const UNITS = keysByWord('units');
const UNITS_AFTER_NUMBER = keysByWord('units after a number');

/** Symbols are case-sensitive (MB, Mb); a spelled-out name may come in any case or number, so pass its lemma. */
export function unitNamed(spelling: string, nextToNumber: boolean, lemma = ''): string | undefined {
  const named = lemma.length > 2 ? UNITS.get(lemma) : undefined;
  return UNITS.get(spelling) ?? named ?? (nextToNumber ? UNITS_AFTER_NUMBER.get(spelling) : undefined);
}
