import type { Vocabulary } from '../core/gate-options.js';
import type { Lexicon } from './lexicon.js';
import { Phrases } from './phrases.js';
import type { Role } from './term.js';
import { keysByWord, wordList } from './word-lists.js';

/** What a word or phrase stands for. */
export interface Tag {
  key: string;
  role: Role;
}

const FUNCTION_WORDS: [Role, string][] = [
  ['ask', 'question words'],
  ['negation', 'negations'],
  ['modal', 'modals'],
  ['scope', 'quantifiers'],
  ['link', 'prepositions'],
  ['join', 'conjunctions'],
  ['person', 'pronouns'],
  ['time', 'time words'],
  ['filler', 'articles and auxiliaries'],
];

/** All that is known of words: the lexicon, the closed classes, the thesaurus and the user's vocabulary. */
export class Language {
  readonly lexicon: Lexicon;
  readonly grammar = new Phrases<Tag>();
  /** The user's terms, which outrank everything else. */
  readonly vocabulary = new Phrases<Tag>();
  /** Synonyms of several words, each read as its group's first word. */
  readonly idioms = new Phrases<Tag>();
  readonly courtesies = {
    opening: phrasesOf('opening courtesies'),
    beforeQuestion: phrasesOf('courtesies before a question'),
    closing: phrasesOf('closing courtesies'),
  };
  readonly #synonyms = new Map<string, 'verbs' | 'always'>();
  readonly #opposites = new Set<string>();
  readonly #neighbours = new Set<string>();
  readonly #loose = new Map<string, Set<string>>();

  constructor(lexicon: Lexicon, thesaurus: string, vocabulary: Vocabulary) {
    this.lexicon = lexicon;
    for (const [role, table] of FUNCTION_WORDS) {
      for (const [phrase, key] of keysByWord(table)) this.grammar.add(phrase, { key, role });
    }
    for (const line of thesaurus.match(/^[^#\s].*/gm) ?? []) {
      if (line.startsWith('~ ')) this.#addLoose(line.slice(2));
      else if (line.startsWith('? ')) this.#addPairs(line.slice(2), this.#neighbours);
      else if (line.includes(' / ')) this.#addPairs(line, this.#opposites);
      else this.#addSynonyms(line);
    }
    this.#addVocabulary(vocabulary);
  }

  readonly lemmaOf = (word: string): string => this.lexicon.entry(word)?.lemma ?? word;

  /** Whether the thesaurus lists two keys together, and if so whether only as verbs. */
  synonymy(a: string, b: string): 'verbs' | 'always' | undefined {
    return this.#synonyms.get(`${a}\t${b}`);
  }

  listsLoosely(a: string, b: string): boolean {
    return this.#loose.get(a)?.has(b) === true;
  }

  lists(key: string): boolean {
    return this.#loose.has(key);
  }

  listsOpposite(a: string, b: string): boolean {
    return this.#opposites.has(`${a}\t${b}`) || this.#opposites.has(`${b}\t${a}`);
  }

  /** Whether two words are alike in most questions, and make the difference in some. */
  listsNeighbours(a: string, b: string): boolean {
    return this.#neighbours.has(`${a}\t${b}`) || this.#neighbours.has(`${b}\t${a}`);
  }

  #keysOf(list: string): string[] {
    return list.split(', ').map(this.lemmaOf);
  }

  #addLoose(line: string): void {
    const [heads = [], members = heads] = line.split(': ').map((side) => this.#keysOf(side));
    this.#relate(heads, members);
    this.#relate(members, heads);
  }

  #relate(keys: string[], others: string[]): void {
    for (const key of keys) this.#loose.set(key, new Set([...(this.#loose.get(key) ?? []), ...others]));
  }

  #addPairs(line: string, pairs: Set<string>): void {
    const [left = [], right = []] = line.split(' / ').map((side) => this.#keysOf(side));
    for (const a of left) for (const b of right) pairs.add(`${a}\t${b}`);
  }

  #addSynonyms(line: string): void {
    const members = line.replace(/^to /, '').split(', ');
    const key = this.lemmaOf(members[0] ?? '');
    const words = members.filter((member) => !member.includes(' ')).map(this.lemmaOf);
    for (const member of members) if (member.includes(' ')) this.idioms.add(member, { key, role: 'word' });
    this.#relate(words, words);
    for (const a of words)
      for (const b of words) this.#synonyms.set(`${a}\t${b}`, line.startsWith('to ') ? 'verbs' : 'always');
  }

  #addVocabulary({ synonyms, entities, opposites }: Vocabulary): void {
    const keys = new Map<string, string>();
    const keyOf = (term: string): string => {
      const key = keys.get(term.toLowerCase());
      return key === undefined ? term.toLowerCase() : keyOf(key);
    };
    for (const [first = '', ...others] of synonyms) {
      for (const other of others) if (keyOf(other) !== keyOf(first)) keys.set(keyOf(other), keyOf(first));
    }
    const names = new Set(entities.map(keyOf));
    for (const term of [...synonyms.flat(), ...entities, ...opposites.flat()]) {
      this.vocabulary.add(term, { key: keyOf(term), role: names.has(keyOf(term)) ? 'name' : 'word' });
    }
    for (const [a, b] of opposites) this.#opposites.add(`${keyOf(a)}\t${keyOf(b)}`);
  }
}

function phrasesOf(list: string): Phrases<true> {
  const phrases = new Phrases<true>();
  for (const phrase of wordList(list)) phrases.add(phrase, true);
  return phrases;
}
