import { splitWords, UNSPACED } from '../../text/words.js';
import { OTHER } from './answer-key.js';

const LONGEST_TEXT = 4000;
const MOST_ANSWERS = 500;
/** A word points to an answer once this share of its requests got it. */
const POINTING_SHARE = 0.75;
/** As many imagined requests for each answer, which use each word as often as the whole scope does. */
const SMOOTHING = 2;

export const wordsOf = (text: string): string[] =>
  splitWords(text.slice(0, LONGEST_TEXT).toLowerCase().replace(UNSPACED, ' $& '));

/** Ids and amounts are all different, so numbers count as alike when they are equally long. */
export const termsOf = (text: string): Set<string> =>
  new Set(wordsOf(text).map((word) => (/\d/.test(word) ? `#${word.length}` : word)));

interface Uses {
  total: number;
  /** How often the word came back in the answer, as a slot's value does. */
  echoed: number;
  byAnswer: Map<string, number>;
}

/** Which answers each word has led to in one scope. A vector can overlook the one word that decides. */
export class WordCounts {
  readonly #learnt = new Set<string>();
  readonly #answers = new Map<string, number>();
  readonly #words = new Map<string, Uses>();
  #cells = 0;

  /** In proportion to the memory that it takes. */
  get size(): number {
    return 1 + this.#cells + this.#learnt.size + 3 * this.#words.size;
  }

  get examples(): number {
    return this.#learnt.size;
  }

  /** Counts an entry once, however often it is shown. */
  learn(id: string, question: string, { key, text }: { key: string; text: string }): void {
    if (this.#learnt.has(id)) return;
    this.#learnt.add(id);
    const answer = this.#answers.has(key) || this.#answers.size < MOST_ANSWERS ? key : OTHER;
    this.#answers.set(answer, (this.#answers.get(answer) ?? 0) + 1);
    const said = termsOf(text);
    for (const word of termsOf(question)) {
      const uses = this.#words.get(word) ?? { total: 0, echoed: 0, byAnswer: new Map() };
      this.#words.set(structuredClone(word), uses);
      if (!uses.byAnswer.has(answer)) this.#cells++;
      uses.byAnswer.set(answer, (uses.byAnswer.get(answer) ?? 0) + 1);
      uses.total++;
      if (said.has(word)) uses.echoed++;
    }
  }

  knows(word: string): boolean {
    return this.#words.has(word);
  }

  /** Whether requests with this word mostly got one other answer, or mostly had it repeated in theirs. */
  pointsAway(word: string, answer: string, said: ReadonlySet<string>): boolean {
    const uses = this.#words.get(word);
    if (!uses) return false;
    const most = POINTING_SHARE * uses.total;
    if (uses.echoed >= most && !said.has(word)) return true;
    return [...uses.byAnswer].some(([other, count]) => other !== answer && count >= most);
  }

  /** By naive Bayes, the log of how much likelier the words make `answer` than its best rival. */
  lead(words: ReadonlySet<string>, answer: string): number {
    const known = [...words].flatMap((word) => this.#words.get(word) ?? []);
    const likelihood = (key: string): number => {
      const requests = this.#answers.get(key) ?? 0;
      const chance = ({ total, byAnswer }: Uses): number =>
        ((byAnswer.get(key) ?? 0) + (SMOOTHING * total) / this.#learnt.size) / (requests + SMOOTHING);
      return known.reduce((sum, uses) => sum + Math.log(chance(uses)), Math.log(requests + 0.5));
    };
    const rivals = new Set([OTHER, ...this.#answers.keys()]);
    rivals.delete(answer);
    return likelihood(answer) - Math.max(...[...rivals].map(likelihood));
  }
}
