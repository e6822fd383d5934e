/** One meaning of a word. The ids name WordNet synsets; 0 is none. */
export interface Sense {
  /** How often the word is meant this way, from 0 to 1. */
  share: number;
  id: number;
  parent: number;
  opposite: number;
}

export interface Meaning {
  /** WordNet's lexicographer file (animal, food, motion, …) for the commonest sense. */
  category: number;
  senses: Sense[];
  opposites: string[];
  /** Words derived from it, or it from them. */
  family: string[];
  /** Words a step away, as "height" is from "tall". */
  near: string[];
  /** The logarithm of its count in WordNet's tagged corpus. */
  frequency: number;
  /** Its row among the verifier's word vectors. */
  vector: number | undefined;
}

const FORMS = { s: 'plural', d: 'past', g: 'ing', c: 'comparative', t: 'superlative' } as const;

export type Form = 'base' | (typeof FORMS)[keyof typeof FORMS];

export interface Entry {
  /** In American spelling. */
  lemma: string;
  form: Form;
  /** Parts of speech, commonest first: `n`oun, `v`erb, `a`djective, adve`r`b. */
  parts: string;
  /** From 10, the commonest words, to 70. */
  rarity: number;
  common: boolean;
  proper: boolean;
  /** An inflected form that is also a noun in its own right, like "glasses" or "banking". */
  lexicalised: boolean;
}

const MEMO_SIZE = 20_000;
const LONGEST_WORD = 32;

/** Some of WordNet's files, which `Meaning.category` numbers. */
export const CATEGORY = {
  animal: 5,
  artifact: 6,
  body: 8,
  communication: 10,
  food: 13,
  person: 18,
  plant: 20,
  quantity: 23,
  substance: 27,
};

/**
 * English words, as sorted rows of: word, parts and flags, rarity, lemma, form, and then the fields of `Meaning`.
 * Phrasal verbs and set phrases are spelled `pick_up` and `hard_drive`.
 * The rows are searched where they lie, so that loading builds nothing.
 */
export class Lexicon {
  readonly #rows: string;
  readonly #entries = new Map<string, Entry | undefined>();
  readonly #meanings = new Map<string, Meaning | undefined>();

  constructor(rows: string) {
    this.#rows = rows;
  }

  /** Takes a word in lower case. */
  entry(word: string): Entry | undefined {
    return this.#remembered(this.#entries, word, toEntry);
  }

  meaning(lemma: string): Meaning | undefined {
    return this.#remembered(this.#meanings, lemma, toMeaning);
  }

  #remembered<T>(memo: Map<string, T | undefined>, word: string, parse: (row: string[]) => T): T | undefined {
    const known = memo.get(word);
    if (known || memo.has(word) || word.length > LONGEST_WORD) return known;
    if (memo.size >= MEMO_SIZE) memo.clear();
    const row = this.#row(word);
    const parsed = row && parse(row);
    // A fresh copy of the key: a slice would keep the user's whole text alive.
    memo.set([...word].join(''), parsed);
    return parsed;
  }

  #row(word: string): string[] | undefined {
    const rows = this.#rows;
    let low = 0;
    let high = rows.length;
    while (low < high) {
      const start = rows.lastIndexOf('\n', ((low + high) >> 1) - 1) + 1;
      const found = rows.slice(start, rows.indexOf('\t', start));
      if (found === word) return rows.slice(start, rows.indexOf('\n', start)).split('\t');
      if (found < word) low = rows.indexOf('\n', start) + 1;
      else high = start;
    }
    return undefined;
  }
}

function toEntry([word = '', flags = '', rarity, lemma, form = '']: string[]): Entry {
  return {
    lemma: lemma || word,
    form: FORMS[form as keyof typeof FORMS] ?? 'base',
    parts: flags.replace(/[A-Z]/g, ''),
    rarity: Number(rarity),
    common: flags.includes('C'),
    proper: flags.includes('P'),
    lexicalised: flags.includes('L'),
  };
}

function toMeaning(row: string[]): Meaning {
  const list = (column: number): string[] => row[column]?.match(/\S+/g) ?? [];
  return {
    category: Number(row[5] || -1),
    senses: list(6).map(toSense),
    opposites: list(7),
    family: list(8),
    near: list(9),
    frequency: Number(row[10] ?? 0),
    vector: row[11] ? Number(row[11]) : undefined,
  };
}

function toSense(field: string): Sense {
  const [percent = 0, id = 0, parent = 0, opposite = 0] = field.split(':').map(Number);
  return { share: percent / 100, id, parent, opposite };
}
