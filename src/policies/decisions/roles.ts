import { hasArticle, isChiefly, isContent, type Reading, type Term } from '../../text/term.js';
import type { Argument } from './action.js';
import { isSpecific, residue, roleAfter, statementOf } from './wording.js';

const DIRECTED = new Set(['source', 'target', 'agent']);
const NEVER_IMPLIED = new Set(['source', 'action']);
/** Prepositions that choose a field, where "of", "in" or "on" seldom do. */
const TELLING = new Set(['from', 'to', 'into', 'by', 'with', 'about']);
const PARTIES = new Set(['i', 'we', 'he', 'she', 'they']);

/** What a request names is to a word: "manages Alice", "Alice manages", "Alice works for", "works for Alice". */
type Stance = 'object' | 'subject' | `stranded ${string}` | 'linked';

/** The terms that name something, whether the call spells them as the request does or not. */
function mentionsIn(reading: Reading, values: readonly Argument[]): Set<Term> {
  const stated = values.flatMap((value) => statementOf(value, reading) ?? []);
  const names = ({ role, entry }: Term): boolean =>
    role === 'name' || role === 'literal' || role === 'number' || (role === 'word' && !entry?.common);
  const states = (term: Term): boolean => stated.some(({ start, end }) => term.start >= start && term.end <= end);
  // The "I" of "I want" is only asking; that of "who I manage" takes part.
  const asksUntil = residue(reading, values)[0]?.index ?? 0;
  const takesPart = ({ role, key, index }: Term): boolean => role === 'person' && PARTIES.has(key) && index > asksUntil;
  return new Set(reading.terms.filter((term) => names(term) || takesPart(term) || (isContent(term) && states(term))));
}

const isModifier = (term: Term): boolean => isContent(term) || term.role === 'person' || term.role === 'scope';

/** The preposition whose phrase each term stands in, as "by" is for both words of "by Acme Corp". */
function prepositionsIn({ terms }: Reading): Map<Term, Term> {
  const found = new Map<Term, Term>();
  let open: Term | undefined;
  for (const term of terms) {
    const startsInfinitive = open?.key === 'to' && open.index === term.index - 1 && term.verb && !term.filler;
    if (term.role === 'link') open = term;
    else if (!isModifier(term) || startsInfinitive || /[,;?!\n]/.test(term.pause)) open = undefined;
    else if (open) found.set(term, open);
  }
  return found;
}

/** Whether the phrase that starts at a place names something. */
function namesFrom(start: number, { terms }: Reading, mentions: ReadonlySet<Term>): boolean {
  for (let term = terms[start]; term && !term.pause && isModifier(term); term = terms[term.index + 1]) {
    if (mentions.has(term)) return true;
  }
  return false;
}

function stanceOf(word: Term, reading: Reading, mentions: ReadonlySet<Term>): Stance | undefined {
  const [next, afterNext] = [reading.terms[word.index + 1], reading.terms[word.index + 2]];
  const link = next?.pause ? undefined : roleAfter(next);
  const hangs = !afterNext || afterNext.pause || afterNext.role === 'link';
  // In "about it" the preposition has an object, although "it" is not among the terms.
  if (next && link && hangs && !/^\s+it\b/i.test(reading.text.slice(next.end))) return `stranded ${next.key}`;
  const canAct = word.entry?.parts.includes('v') && !hasArticle(word);
  const passive = word.entry?.form === 'past' && (word.filler === 'be' || link === 'agent');
  if (link && namesFrom(word.index + 2, reading, mentions)) {
    if (passive && link === 'agent') return 'subject';
    const inflected = word.entry?.form !== 'base' && (word.verb || isChiefly(word, 'v'));
    return canAct && inflected && link !== 'any' ? 'object' : 'linked';
  }
  if (!canAct) return undefined;
  const governs = next && (word.verb || isChiefly(word, 'v') || mentions.has(next) || hasArticle(next));
  if (governs && namesFrom(word.index + 1, reading, mentions)) return 'object';
  const [first] = mentions;
  if (!first || first.index > word.index) return undefined;
  return passive ? 'object' : 'subject';
}

const isStranded = (stance: Stance): boolean => stance.startsWith('stranded');

/** "The price of AAPL" is "AAPL's price", so a mere link is at odds only with one that is left hanging. */
function stancesConflict(a: Stance, b: Stance | undefined): boolean {
  if (!b || a === b) return false;
  // What "it is priced at" asks for is a measure, and no second party.
  if (a === 'stranded at' || b === 'stranded at') return a === 'object' || b === 'object';
  return isStranded(a) || isStranded(b) || (a !== 'linked' && b !== 'linked');
}

/** By the words' keys. */
function stancesIn(reading: Reading, values: readonly Argument[], mentions: ReadonlySet<Term>): Map<string, Stance> {
  const words = residue(reading, values);
  const question = reading.terms.find(({ role, key }) => role === 'ask' && key !== 'give');
  const isCommand = (word: Term): boolean =>
    word === words[0] &&
    !(question && question.index < word.index) &&
    ![...mentions].some(({ index }) => index < word.index);
  return new Map(
    words.flatMap((word) => {
      const stance =
        word.role === 'word' && !mentions.has(word) && !isCommand(word) && stanceOf(word, reading, mentions);
      return stance ? [[word.key, stance]] : [];
    }),
  );
}

/** The roles that telling prepositions give to what a request names. */
export function markedRoles(reading: Reading, values: readonly Argument[]): string[] {
  const mentions = mentionsIn(reading, values);
  const roles = [...prepositionsIn(reading)]
    .filter(([term, { key }]) => TELLING.has(key) && (mentions.has(term) || term.role === 'person'))
    .map(([, preposition]) => `(${roleAfter(preposition)})`);
  return [...new Set(roles)].sort();
}

/** The parts that a request gives to what it names. They count as words, so that a part never seen is no vote. */
export function roleMarks(reading: Reading, values: readonly Argument[]): string[] {
  const mentions = mentionsIn(reading, values);
  const stances = [...stancesIn(reading, values, mentions)].filter(
    ([, stance]) => stance === 'object' || isStranded(stance),
  );
  return [...markedRoles(reading, values), ...stances.map(([key, stance]) => `(${key} ${stance})`)];
}

function rolesConflict(a: string | undefined, b: string | undefined): boolean {
  if (a === b) return false;
  if (!a || !b) return NEVER_IMPLIED.has(a ?? b ?? '');
  return (a !== 'any' && b !== 'any') || DIRECTED.has(a) || DIRECTED.has(b);
}

const kindOf = ({ value }: Argument): string => (Number.isNaN(Number(value)) ? 'text' : 'number');

function sameValueRoles(values: readonly Argument[], a: Reading, b: Reading): boolean {
  const pairs = values.flatMap((argument) => {
    const [here, there] = [statementOf(argument, a), statementOf(argument, b)];
    return here && there ? [{ argument, here, there }] : [];
  });
  if (pairs.some(({ here, there }) => rolesConflict(here.role, there.role))) return false;
  const unmarked = pairs.filter(({ here, there }) => here.role !== there.role || !DIRECTED.has(here.role ?? ''));
  return unmarked.every((x) =>
    unmarked.every((y) => {
      const alike = kindOf(x.argument) === kindOf(y.argument);
      return !alike || x.here.start < y.here.start === x.there.start < y.there.start;
    }),
  );
}

interface Cast {
  /** By key: the role of each thing that is spoken of, and whether it is named outright. */
  roles: Map<string, { role: string | undefined; named: boolean }>;
  stances: Map<string, Stance>;
}

function castOf(reading: Reading, values: readonly Argument[]): Cast {
  const mentions = mentionsIn(reading, values);
  const prepositions = prepositionsIn(reading);
  const roles: Cast['roles'] = new Map();
  for (const term of reading.terms.filter(isModifier)) {
    const role = roleAfter(prepositions.get(term));
    if (!roles.get(term.key)?.role) roles.set(term.key, { role, named: mentions.has(term) || isSpecific(term) });
  }
  return { roles, stances: stancesIn(reading, values, mentions) };
}

function sameCast(a: Cast, b: Cast): boolean {
  const recast = [...a.roles].some(([key, here]) => {
    const there = b.roles.get(key);
    if (!there || !rolesConflict(here.role, there.role)) return false;
    // A common noun moves freely in a rewording, unless it goes from one field to another: "from" to "about".
    return here.named || there.named || [here, there].every(({ role }) => role && role !== 'any');
  });
  return !recast && ![...a.stances].some(([key, stance]) => stancesConflict(stance, b.stances.get(key)));
}

/** Whether two texts give what both speak of the same roles, as far as order, verbs and prepositions show. */
export function sameRoles(values: readonly Argument[], a: Reading, b: Reading): boolean {
  return sameValueRoles(values, a, b) && sameCast(castOf(a, values), castOf(b, values));
}
