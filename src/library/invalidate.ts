import { z } from 'zod';
import type { EntryFilter, EntryKind } from '../core/entry.js';
import { label } from '../core/fields.js';
import { parse } from '../core/parse.js';
import { userHash } from '../core/users.js';
import type { Entries } from '../entries/entries.js';

const CACHED_KINDS: EntryKind[] = ['answer', 'decision', 'trajectory', 'embedding'];

/** Selects the entries that meet every condition given. */
export interface InvalidationFilter {
  /** An `entryId`. */
  id?: string;
  principal?: string;
  /** An end user. Alone or with `principal`, it erases that user's feedback and log rows too. */
  user?: string;
  namespace?: string;
  model?: string;
  tag?: string;
  /** The entries and feedback of release 0.1.0, which recorded no user. */
  unattributed?: true;
  /** Must be said to delete every answer, so that an empty filter cannot do it by accident. */
  all?: true;
}

export interface Invalidated {
  deleted: number;
  /** After erasing a user: how many older entries are left that may be theirs. */
  unattributed?: number;
  /** How to remove those, if there are any. */
  advice?: string;
}

const condition = label.min(1).exactOptional();

const filterSchema = z
  .strictObject({
    id: condition,
    principal: condition,
    user: z.string().min(1).exactOptional(),
    namespace: condition,
    model: condition,
    tag: condition,
    unattributed: z.literal(true).exactOptional(),
    all: z.literal(true).exactOptional(),
  })
  .refine(
    (filter) => Object.keys(filter).length > 0,
    'give id, principal, user, namespace, model or tag, or { all: true }',
  )
  .refine(
    ({ user, unattributed }) => !(user && unattributed),
    'an unattributed entry has no user; give one of the two',
  );

async function sumOver(filters: EntryFilter[], work: (filter: EntryFilter) => Promise<number>): Promise<number> {
  return (await Promise.all(filters.map(work))).reduce((sum, count) => sum + count);
}

/** Emptying the cache spares feedback, or reported pairs would be served again. */
function filtersFor(filter: EntryFilter, withTenants: boolean): EntryFilter[] {
  if (Object.values(filter).every((value) => value === undefined)) return CACHED_KINDS.map((kind) => ({ kind }));
  const { principal, ...others } = filter;
  return withTenants && principal !== undefined ? [filter, { ...others, tenantOf: principal }] : [filter];
}

/** `withTenants` lets a credential's principal stand for those of its tenants too. */
export async function invalidate(entries: Entries, input: unknown, withTenants = false): Promise<Invalidated> {
  const { id, all: _, user, ...conditions } = parse(filterSchema, input, 'INVALID_REQUEST', 'filter');
  const others = { ...conditions, ids: id === undefined ? undefined : [id] };
  const filters = filtersFor({ ...others, user: user && userHash(user) }, withTenants);
  const deleteAll = (): Promise<number> => sumOver(filters, (filter) => entries.invalidate(filter));
  let deleted = await deleteAll();
  if (user === undefined) return { deleted };

  // While the entries were going, another user's request may have quoted one in its log row or its feedback.
  if (deleted > 0) deleted += await deleteAll();
  const older = filtersFor({ ...others, unattributed: true }, withTenants);
  const unattributed = await sumOver(older, (filter) => entries.count(filter));
  if (unattributed === 0) return { deleted, unattributed };
  const remedy = JSON.stringify({ id, ...conditions, unattributed: true });
  const advice = `release 0.1.0 recorded no user, and ${unattributed} of its entries may be this user's; to remove them all, invalidate ${remedy}`;
  return { deleted, unattributed, advice };
}
