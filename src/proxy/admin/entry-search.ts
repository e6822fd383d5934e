import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import type { RowContext } from '../../audit/row-context.js';
import { storedAnswer } from '../../audit/stored-answer.js';
import { clock } from '../../core/clock.js';
import type { Entry } from '../../core/entry.js';
import { label } from '../../core/fields.js';
import { parse } from '../../core/parse.js';
import type { Service } from '../../service.js';

const LONGEST_EXCERPT = 500;

const condition = label.min(1).optional();
const searchQuery = z.strictObject({
  /** Words that the question must all contain, in any letter case. */
  q: z.string().default(''),
  principal: condition,
  namespace: condition,
  model: condition,
  tag: condition,
  limit: z.coerce.number().int().min(1).max(500).default(20),
});

export interface FoundEntry
  extends Pick<
    Entry,
    'id' | 'kind' | 'scope' | 'principal' | 'namespace' | 'model' | 'tags' | 'createdAt' | 'expiresAt'
  > {
  question: string;
  answer: string;
  /** An entry stores only its question, so this is known while the request that made it is in the log. */
  context: RowContext | undefined;
}

export interface FoundEntries {
  entries: FoundEntry[];
  more: boolean;
}

const excerpt = (text: string): string => (text.length > LONGEST_EXCERPT ? `${text.slice(0, LONGEST_EXCERPT)}…` : text);

function describe(entry: Entry, context: RowContext | undefined): FoundEntry {
  const { id, kind, scope, principal, namespace, model, tags, createdAt, expiresAt, text } = entry;
  const texts = { question: excerpt(text), answer: storedAnswer(entry, LONGEST_EXCERPT), context };
  return { id, kind, scope, principal, namespace, model, tags, createdAt, expiresAt, ...texts };
}

/** Reads the store until it has found enough, so `more` means that these are some of the matches, not the latest. */
export async function searchEntries({ entries, inspector }: Service, input: unknown): Promise<FoundEntries> {
  const { q, limit, ...filter } = parse(searchQuery, input, 'INVALID_REQUEST', 'query');
  const words = q.toLowerCase().split(/\s+/);
  const now = clock.now();
  const matches = ({ text, expiresAt }: Entry): boolean => {
    const question = text.toLowerCase();
    // The cache's own records have no question.
    return question !== '' && expiresAt > now && words.every((word) => question.includes(word));
  };
  const found: Entry[] = [];
  for await (const page of entries.find(filter)) {
    if (found.push(...page.filter(matches)) > limit) break;
    await nextTurn();
  }
  found.sort((a, b) => b.createdAt - a.createdAt);
  const listed = found.slice(0, limit);
  const contexts = await inspector.contexts(listed.map(({ exactKey }) => exactKey));
  return { entries: listed.map((entry) => describe(entry, contexts.get(entry.exactKey))), more: found.length > limit };
}
