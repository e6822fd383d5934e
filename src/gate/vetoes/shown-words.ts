import { isContent, type Term } from '../../text/term.js';
import type { Side, Veto } from './veto.js';

/** From the first word of a sample on, as it is written. */
function sampleOf({ terms, text, aboutWording }: Side): string | undefined {
  const first = aboutWording ? terms.find(({ fixed }) => fixed) : undefined;
  return first && text.slice(first.start).trim();
}

const isShown = (term: Term, { aboutWording }: Side): boolean =>
  term.fixed || (aboutWording && isContent(term) && !term.entry);

/** No typo, synonym or other punctuation is harmless in a subcommand, or in words that are to be spelled or corrected. */
export const shownWords: Veto = {
  reason: 'veto:identifier',
  why: 'the words of a command or of a sample of text differ',
  find(own, other) {
    const [sample, rival] = [sampleOf(own), sampleOf(other)];
    const theirs = new Set(other.terms.flatMap(({ text, key }) => [text.toLowerCase(), key]));
    const missing = own.terms.find((term) => isShown(term, own) && !theirs.has(term.text.toLowerCase()));
    if (missing && (sample || other.terms.some((term) => isShown(term, other)))) return missing;
    return sample && rival && sample !== rival ? own.terms.find(({ fixed }) => fixed) : undefined;
  },
};
