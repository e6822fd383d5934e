import { gunzipSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { readShippedFile } from '../core/shipped-data.js';

const FORMS = { s: 'plural', d: 'past', g: 'ing', c: 'comparative', t: 'superlative' } as const;
const LONGEST_WORD = 32;

export interface LexiconEntry {
  /** In American spelling. */
  lemma: string;
  form: 'base' | (typeof FORMS)[keyof typeof FORMS];
  /** Parts of speech, commonest first: `n`oun, `v`erb, `a`djective, adve`r`b. */
  parts: string;
  /** From 10, the commonest words, to 70. */
  rarity: number;
  /** Whether it is written in lower case, with a capital, or (like "turkey") both. */
  common: boolean;
  proper: boolean;
  opposites: string[];
}

/** Sorted rows of: word, parts and flags, rarity, lemma, form, opposites. They are searched where they lie. */
let table: string | undefined;
const found = new LRUCache<string, LexiconEntry | false>({ max: 20_000 });

function findRow(word: string): string[] | undefined {
  table ??= gunzipSync(readShippedFile('lexicon/english.tsv.gz')).toString('latin1');
  for (let low = 0, high = table.length; low < high; ) {
    const start = table.lastIndexOf('\n', ((low + high) >> 1) - 1) + 1;
    const key = table.slice(start, table.indexOf('\t', start));
    if (key === word) return table.slice(start, table.indexOf('\n', start)).split('\t');
    if (key < word) low = table.indexOf('\n', start) + 1;
    else high = start;
  }
  return undefined;
}

function toEntry([word = '', flags = '', rarity, lemma, form = '', opposites = '']: string[]): LexiconEntry {
  return {
    lemma: lemma || word,
    form: FORMS[form as keyof typeof FORMS] ?? 'base',
    parts: flags.replace(/[A-Z]/g, ''),
    rarity: Number(rarity),
    common: flags.includes('C'),
    proper: flags.includes('P'),
    opposites: opposites.split(' '),
  };
}

/** Takes an English word in lower case. */
export function lookUp(word: string): LexiconEntry | undefined {
  if (word.length > LONGEST_WORD || !/^[a-z]+$/.test(word)) return undefined;
  let entry = found.get(word);
  if (entry === undefined) {
    const row = findRow(word);
    entry = row ? toEntry(row) : false;
    // A fresh copy of the key: a slice would keep the user's whole text alive.
    found.set([...word].join(''), entry);
  }
  return entry || undefined;
}

export const lemmaOf = (word: string): string => lookUp(word)?.lemma ?? word;
