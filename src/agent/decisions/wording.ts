import { type Role, wordSet } from '../../gate/grammar.js';
import type { Reading, Term } from '../../gate/term.js';
import type { Argument } from './action.js';
import { findWhole } from './setting.js';

/** Ways to ask for something. They choose no tool and fill no argument. */
const ASKING = wordSet(`
  give get show tell find fetch pull retrieve check look search see view display know want need like wish help try
  let provide go have do hope curious interested assist assistance able please quick quickly just really hi hello hey thanks`);
const IDLE: Partial<Record<Role, ReadonlySet<string>>> = {
  word: ASKING,
  ask: wordSet('what give whether'),
  modal: wordSet('can may will would must'),
  scope: wordSet('some any'),
  link: wordSet('of for to from in into on at by with about as like'),
  join: wordSet('so if'),
  person: wordSet('i we you'),
};
const DIRECTIONS: Record<string, string> = { to: 'to', into: 'to', from: 'from' };
const SPECIFIC: ReadonlySet<Role> = new Set(['name', 'number', 'literal', 'time']);

/** A name, number, identifier or time: something that an argument can be worked out from. */
export const isSpecific = ({ role, key }: Term): boolean => SPECIFIC.has(role) && key !== 'now';

export interface Statement {
  start: number;
  end: number;
  /** `to` or `from`, where one of them leads up to the value. */
  direction: string | undefined;
}

/** Where a text spells a value out. */
export function statementOf({ value }: Argument, { text, terms }: Reading): Statement | undefined {
  if (typeof value === 'boolean') return undefined;
  const spelling = String(value).toLowerCase();
  const number = terms.find(({ role, key }) => role === 'number' && key === spelling);
  const start = number?.start ?? findWhole(text.toLowerCase(), spelling);
  if (start < 0) return undefined;
  const end = number?.end ?? start + spelling.length;
  // "5" is not stated by "5.5", nor "config" by "config.json".
  const cuts = (term: Term): boolean =>
    (term.role === 'number' || term.role === 'literal') && term.start < start && term.end > start;
  if (terms.some(cuts) || /^[.,/-][\p{L}\p{N}]/u.test(text.slice(end, end + 2))) return undefined;
  const leader = terms.findLast((term) => term.end <= start && term.role !== 'person');
  return { start, end, direction: leader?.role === 'link' ? DIRECTIONS[leader.key] : undefined };
}

function isIdle(term: Term, terms: readonly Term[]): boolean {
  if (term.key === 'now' || IDLE[term.role]?.has(term.key)) return true;
  // The particle of "look up", "pull up" or "find out".
  return (term.key === 'up' || term.key === 'out') && ASKING.has(terms[term.index - 1]?.key ?? '');
}

/** The terms that could bear on a decision, apart from those that spell out one of `values`. */
export function residue(reading: Reading, values: readonly Argument[]): Term[] {
  const stated = values.flatMap((value) => statementOf(value, reading) ?? []);
  return reading.terms.filter(
    (term) => !isIdle(term, reading.terms) && !stated.some(({ start, end }) => term.start >= start && term.end <= end),
  );
}

/** Whether two texts give the values that both spell out in the same roles, as far as order and direction show. */
export function sameRoles(values: readonly Argument[], a: Reading, b: Reading): boolean {
  const pairs = values.flatMap((argument) => {
    const [here, there] = [statementOf(argument, a), statementOf(argument, b)];
    return here && there ? [{ argument, here, there }] : [];
  });
  if (pairs.some(({ here, there }) => (here.direction === 'from') !== (there.direction === 'from'))) return false;
  const unmarked = pairs.filter(({ here, there }) => !here.direction || here.direction !== there.direction);
  return unmarked.every((x) =>
    unmarked.every((y) => {
      const alike = x.argument.field !== y.argument.field && kindOf(x.argument) === kindOf(y.argument);
      return !alike || x.here.start < y.here.start === x.there.start < y.there.start;
    }),
  );
}

const kindOf = ({ value }: Argument): string => (Number.isNaN(Number(value)) ? 'text' : 'number');
