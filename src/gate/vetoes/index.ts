import { formulas } from './formulas.js';
import { identifiers } from './identifiers.js';
import { layout } from './layout.js';
import { letterCase } from './letter-case.js';
import { names } from './names.js';
import { numbers } from './numbers.js';
import { polarity } from './polarity.js';
import { qualifiers } from './qualifiers.js';
import { questionMark } from './question-mark.js';
import { quotations } from './quotations.js';
import { shownWords } from './shown-words.js';
import { swappedValues } from './swapped-values.js';
import { time } from './time.js';
import { units } from './units.js';
import { unrelated } from './unrelated.js';
import type { Veto } from './veto.js';
import { declaredEntities, declaredOpposites } from './vocabulary.js';
import { wordOrder } from './word-order.js';

/** Every rule. To add one, write its file and list it here. Of those that fire, the first gives the reason. */
export const RULES = {
  declaredOpposites,
  declaredEntities,
  numbers,
  units,
  identifiers,
  letterCase,
  quotations,
  layout,
  swappedValues,
  formulas,
  shownWords,
  polarity,
  time,
  names,
  wordOrder,
  qualifiers,
  questionMark,
  unrelated,
} satisfies Record<string, Veto>;

export type RuleName = keyof typeof RULES;

/**
 * These refuse a pair before the verifier sees it. The others also fire on many true rewordings, so they only name the
 * difference in a pair that was refused. training/verifier/calibrate.ts measures each rule both ways.
 */
export const HARD_VETOES: readonly RuleName[] = [
  'declaredOpposites',
  'declaredEntities',
  'numbers',
  'units',
  'identifiers',
  'letterCase',
  'quotations',
  'layout',
  'swappedValues',
  'formulas',
  'shownWords',
  'questionMark',
  'unrelated',
];
