import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { clock } from '../../core/clock.js';
import type { Entry } from '../../core/entry.js';
import { label } from '../../core/fields.js';
import { parse } from '../../core/parse.js';
import { readReply, spell } from '../../core/reply-text.js';
import type { Entries } from '../../entries/entries.js';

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
  extends Pick<Entry, 'id' | 'kind' | 'principal' | 'namespace' | 'model' | 'tags' | 'createdAt' | 'expiresAt'> {
  question: string;
  answer: string;
}

const excerpt = (text: string): string => (text.length > LONGEST_EXCERPT ? `${text.slice(0, LONGEST_EXCERPT)}…` : text);

function describe({
  id,
  kind,
  principal,
  namespace,
  model,
  tags,
  createdAt,
  expiresAt,
  text,
  payload,
}: Entry): FoundEntry {
  const answer = kind === 'embedding' ? '' : excerpt(spell(readReply(payload, undefined, false)));
  return { id, kind, principal, namespace, model, tags, createdAt, expiresAt, question: excerpt(text), answer };
}

/** Reads the store until it has found enough, so `more` means that these are some of the matches, not the latest. */
export async function searchEntries(
  entries: Entries,
  input: unknown,
): Promise<{ entries: FoundEntry[]; more: boolean }> {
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
  return { entries: found.slice(0, limit).map(describe), more: found.length > limit };
}
