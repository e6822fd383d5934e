/** Features are hashed into this many buckets. Changing it, or any feature, means training again. */
export const BUCKETS = 2 ** 16;

const WORDS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}]+|0|[^\s\p{L}\p{M}]|\n/gu;
const PIECE_LENGTHS = [3, 5];

/** A task is stated at the start or the end of a long text. Digits are all alike, so a timestamp changes nothing. */
function excerptOf(text: string, head: number, tail: number): string {
  const ends = text.length > head + tail ? `${text.slice(0, head)}\n${text.slice(text.length - tail)}` : text;
  return ends.replace(/\d+/g, '0').trim();
}

export const requestExcerpt = (text: string): string => excerptOf(text, 300, 300);
export const instructionExcerpt = (text: string): string => excerptOf(text, 500, 200);

/** FNV-1a. */
function bucketOf(feature: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < feature.length; at++) hash = Math.imul(hash ^ feature.charCodeAt(at), 0x01000193);
  return ((hash >>> 16) ^ hash) & (BUCKETS - 1);
}

/** The buckets of an excerpt's words, pairs of words and pieces of words. */
export function featuresOf(excerpt: string): number[] {
  const words = excerpt.normalize('NFKC').toLowerCase().replaceAll('’', "'").match(WORDS) ?? [];
  const features = new Set<number>();
  const add = (feature: string): unknown => features.add(bucketOf(feature));
  if (words.length === 0) return [];
  add(`length ${Math.round(Math.log2(words.length))}`);
  add(`opens ${words.slice(0, 2).join(' ')}`);
  add(`opens ${words.slice(0, 3).join(' ')}`);
  add(`${words.at(-1)} $`);
  for (const [at, word] of words.entries()) {
    add(word);
    add(`${words[at - 1] ?? '^'} ${word}`);
    add(`${words[at - 2] ?? '^'} _ ${word}`);
    const marked = `<${word}>`;
    for (const length of PIECE_LENGTHS) {
      for (let start = 0; start + length <= marked.length; start++) add(`#${marked.slice(start, start + length)}`);
    }
  }
  return [...features];
}
