import type { Entry } from '../../core/entry.js';
import type { Reading, Term } from '../../text/term.js';
import { type Argument, actionKey, toolsKey, valuesOf } from './action.js';
import type { Situation } from './grounding.js';
import type { Neighbour } from './record.js';
import { roleMarks } from './roles.js';
import { residue, statementOf } from './wording.js';

/** A stored decision, with what is particular to it left blank: "the price of _" led to `get_price(_)`. */
export interface Template {
  action: string;
  values: Argument[];
  /** The keys of the words around the blanks, and the roles that they give them. */
  words: string[];
  /** The tools and their fields, with only those values that the words chose. */
  shape: string;
  /** Whether names are blanks too, because values were worked out from them, as AAPL is from Apple. */
  blanksNames: boolean;
}

/** Counts as a word, since "was" may call for another tool than "is". */
const PAST_TENSE = '(past)';

const isName = ({ role }: Term): boolean => role === 'name';

export function wordsAround(
  reading: Reading,
  { values, blanksNames }: Pick<Template, 'values' | 'blanksNames'>,
): string[] {
  const terms = residue(reading, values).filter((term) => !(blanksNames && isName(term)));
  const tense = reading.pastVerbs > 0 ? [PAST_TENSE] : [];
  return [...new Set([...terms.map(({ key }) => key), ...roleMarks(reading, values), ...tense])].sort();
}

function abstract({ entry, record: { calls } }: Neighbour, { gate, setting }: Situation): Template {
  const reading = gate.read(entry.text);
  const values = valuesOf(calls);
  const unstated = values.filter((value) => !statementOf(value, reading));
  const derived = unstated.filter(({ value }) => typeof value === 'string' && !setting.mentions(value));
  const names = residue(reading, values).filter(isName);
  const wholeNames = names.filter(({ index }, at) => names[at - 1]?.index !== index - 1);
  const blanksNames = derived.length > 0 && derived.length === wholeNames.length;
  const isChosen = (value: Argument): boolean => unstated.includes(value) && !(blanksNames && derived.includes(value));
  const fields = values.map((value) => JSON.stringify(isChosen(value) ? value : value.field)).sort();
  const words = wordsAround(reading, { values, blanksNames });
  return { action: actionKey(calls), values, words, shape: toolsKey(calls) + fields.join(), blanksNames };
}

// An entry is only ever met in its own scope, so its setting is always the same.
const templates = new WeakMap<Entry, Template>();

export function templateOf(neighbour: Neighbour, situation: Situation): Template {
  const template = templates.get(neighbour.entry) ?? abstract(neighbour, situation);
  templates.set(neighbour.entry, template);
  return template;
}
