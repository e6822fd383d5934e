import { hasArticle, type Reading, type Role, type Term } from '../../text/term.js';
import { keysByWord, wordSet } from '../../text/word-lists.js';
import type { Argument } from './action.js';
import { findWhole } from './setting.js';

const ASKING = wordSet('asking words');
const MARKED_ROLES = keysByWord('roles of prepositions');
/** The keys, by role, of terms that choose no tool and fill no argument. */
const IDLE: Partial<Record<Role, string[]>> = {
  ask: ['what', 'give', 'whether'],
  modal: ['can', 'may', 'would', 'must'],
  scope: ['some', 'any'],
  link: [...MARKED_ROLES.keys(), 'as'],
  join: ['so', 'if'],
};
const SPEAKERS = new Set(['i', 'we', 'you']);
const SPECIFIC: ReadonlySet<Role> = new Set(['name', 'number', 'literal', 'time']);

/** A name, number, identifier or time: something that an argument can be worked out from. */
export const isSpecific = ({ role, key }: Term): boolean => SPECIFIC.has(role) && key !== 'now';

export const roleAfter = (term: Term | undefined): string | undefined =>
  term?.role === 'link' ? MARKED_ROLES.get(term.key) : undefined;

interface Statement {
  start: number;
  end: number;
  role: string | undefined;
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
  // "Open an issue" does not ask for open issues.
  const word = terms.find((term) => term.start === start && term.end === end);
  const next = terms[(word?.index ?? terms.length) + 1];
  if (word?.verb && hasArticle(next)) return { start, end, role: 'action' };
  return { start, end, role: roleAfter(leader) };
}

function isIdle({ role, key }: Term, before: Term | undefined, opening: boolean): boolean {
  if (key === 'now' || IDLE[role]?.includes(key)) return true;
  // "to me" names a recipient; "for me" is a courtesy.
  if (role === 'person') return SPEAKERS.has(key) && (before?.role !== 'link' || before.key === 'for');
  const isParticle = (key === 'up' || key === 'out') && ASKING.has(before?.key ?? '');
  return opening && (isParticle || (role === 'word' && ASKING.has(key)));
}

/** The terms that could bear on a decision, apart from those that spell out one of `values`. */
export function residue(reading: Reading, values: readonly Argument[]): Term[] {
  const stated = values.flatMap((value) => statementOf(value, reading) ?? []);
  let opening = true;
  return reading.terms.filter((term, at, terms) => {
    opening ||= /[.,;:?!\n]/.test(term.pause);
    if (isIdle(term, terms[at - 1], opening)) return false;
    opening = term.role === 'join' || (opening && term.role === 'modal');
    return !stated.some(({ start, end }) => term.start >= start && term.end <= end);
  });
}
