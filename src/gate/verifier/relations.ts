import type { Language } from '../../text/language.js';
import type { Meaning } from '../../text/lexicon.js';
import type { Reading, Term } from '../../text/term.js';
import { areNested, areOne, areSiblings, senseOverlap } from '../kinship.js';
import { cosine, sumOf, type WordVectors } from './word-vectors.js';

/** One way to take a term: alone, or as part of a phrasal verb. */
export interface Lexeme {
  lemma: string;
  meaning: Meaning | undefined;
  vector: Int8Array | undefined;
}

/** How many numbers `Relations.between` gives. */
const RELATIONS = 8;
const REACH = 24;
const LIKELY_SYNONYMY = 0.4;

/** What the lexicon, the thesaurus and the word vectors say of two terms. */
export class Relations {
  readonly language: Language;
  readonly #vectors: WordVectors;
  readonly #lexemes = new WeakMap<Term, Lexeme[]>();

  constructor(language: Language, vectors: WordVectors) {
    this.language = language;
    this.#vectors = vectors;
  }

  /** The term alone comes first. */
  lexemesOf(term: Term, { terms }: Reading): Lexeme[] {
    const known = this.#lexemes.get(term);
    if (known) return known;
    const lexemes = [this.#lexeme(lemmaOf(term))];
    const [verb, particle] = term.role === 'link' ? [terms[term.index - 1], term] : [term, terms[term.index + 1]];
    if (verb?.role === 'word' && particle && (particle.role === 'link' || particle.key === 'back')) {
      const phrasal = this.#lexeme(`${verb.key} ${particle.key}`);
      if (phrasal.meaning || this.language.lists(phrasal.lemma)) lexemes.push(phrasal);
    }
    this.#lexemes.set(term, lexemes);
    return lexemes;
  }

  /** Each kind of closeness from 0 to 1, the greatest over both lists. The first is the vectors' cosine. */
  between(own: readonly Lexeme[], others: readonly Lexeme[]): number[] {
    const best = new Array<number>(RELATIONS).fill(0);
    for (const a of own) {
      for (const b of others) {
        this.#relate(a, b).forEach((value, at) => {
          best[at] = Math.max(best[at] as number, value);
        });
      }
    }
    return best;
  }

  /** Whether the other text has a synonym of a term, or a word of its family. */
  isRestated(term: Term, own: Reading, other: Reading): boolean {
    const around = other.terms.slice(Math.max(0, term.index - REACH), term.index + REACH);
    const others = around.flatMap((candidate) => this.lexemesOf(candidate, other));
    const [, listed, family, , near, synonymy = 0] = this.between(this.lexemesOf(term, own), others);
    return listed === 1 || family === 1 || near === 1 || synonymy > LIKELY_SYNONYMY;
  }

  /** How alike two sets of words are, each taken as a whole. */
  gist(own: readonly Lexeme[], others: readonly Lexeme[]): number {
    return cosine(sumOf(own.map(({ vector }) => vector)), sumOf(others.map(({ vector }) => vector)));
  }

  #relate(a: Lexeme, b: Lexeme): number[] {
    const { language } = this;
    const similarity = a.vector && b.vector ? cosine(a.vector, b.vector) : 0;
    const lists = (field: 'family' | 'near'): boolean =>
      a.meaning?.[field].includes(b.lemma) === true || b.meaning?.[field].includes(a.lemma) === true;
    const derivedAkin = (x: Lexeme, y: Lexeme): boolean =>
      x.meaning?.family.some((word) => language.listsLoosely(word, y.lemma)) === true;
    const [sensesA, sensesB] = [a.meaning?.senses ?? [], b.meaning?.senses ?? []];
    return [
      similarity,
      Number(a.lemma !== b.lemma && language.listsLoosely(a.lemma, b.lemma)),
      Number(a.lemma === b.lemma || lists('family')),
      Number(derivedAkin(a, b) || derivedAkin(b, a)),
      Number(lists('near')),
      ...[areOne, areNested, areSiblings].map((relation) => senseOverlap(sensesA, sensesB, relation) ** 0.25),
    ];
  }

  #lexeme(lemma: string): Lexeme {
    const meaning = this.language.lexicon.meaning(lemma.replace(' ', '_'));
    return { lemma, meaning, vector: meaning?.vector === undefined ? undefined : this.#vectors.at(meaning.vector) };
  }
}

export const lemmaOf = ({ key }: Term): string => key.replace(/ (?:comparative|superlative)$/, '');
