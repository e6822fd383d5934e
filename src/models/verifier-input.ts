import type { Tokenizer } from '@huggingface/tokenizers';
import type { TokenRow } from './transformer.js';

const [START, SEPARATOR, UNKNOWN] = [1, 2, 3];

/** The input that `encode` in training/verifier/vocabulary.py builds: both texts, and a 1 for each token that the other lacks. */
function rowOf(first: number[], second: number[]): TokenRow {
  const unshared = (own: number[], other: number[]): number[] => own.map((id) => Number(!other.includes(id)));
  return {
    ids: [START, ...first, SEPARATOR, ...second, SEPARATOR],
    typeIds: [0, ...unshared(first, second), 0, ...unshared(second, first), 0],
  };
}

/** A pair in both orders. Nothing, if the model would not see all of it: it is over the window, or unknown tokens differ. */
export function encodePair(tokenizer: Tokenizer, a: string, b: string, window: number): TokenRow[] | undefined {
  const encode = (text: string): { ids: number[]; unknown: string } => {
    const { ids, tokens }: { ids: number[]; tokens: string[] } = tokenizer.encode(text, { add_special_tokens: false });
    return { ids, unknown: tokens.filter((_, at) => ids[at] === UNKNOWN).join(' ') };
  };
  const [first, second] = [encode(a), encode(b)];
  const rows = [rowOf(first.ids, second.ids), rowOf(second.ids, first.ids)];
  return first.unknown === second.unknown && rows.every(({ ids }) => ids.length <= window) ? rows : undefined;
}
