import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EntryFilter } from '../core/entry.js';
import { COMMON_CONDITIONS, type Conditions, type SqlValue, toWhere } from './rows.js';
import { inPages, matchesAll, PAGE_LENGTH, SHORT_PAGE_LENGTH } from './store.js';

export const CONDITIONS: Conditions = {
  ...COMMON_CONDITIONS,
  ids: (list) => `id IN (SELECT value FROM json_each(${list}))`,
  tag: (tag) => `EXISTS (SELECT 1 FROM json_each(tags) WHERE value = ${tag})`,
};

type Read = (sql: string, parameters: SqlValue[]) => Promise<unknown[]>;

/** The part of a filter that one index answers alone, without a look at any row. */
function indexedPart({ ids, principal, kind, namespace, expiredBy }: EntryFilter): EntryFilter {
  if (ids) return { ids };
  return principal === undefined ? { expiredBy } : { principal, kind, namespace };
}

/** One JSON text crosses from the driver far faster than a row for each value. */
async function column<Value>(read: Read, name: string, where: string, parameters: SqlValue[]): Promise<Value[]> {
  const [row] = await read(`SELECT json_group_array(${name}) AS list FROM ${where}`, parameters);
  return JSON.parse((row as { list: string }).list);
}

/** In the order of the file, where neighbours share their pages. */
async function* candidatesFor(filter: EntryFilter, read: Read): AsyncIterable<number[]> {
  const indexed = indexedPart(filter);
  if (!matchesAll(indexed)) {
    const [narrowed, keys] = toWhere(indexed, CONDITIONS, '?');
    return yield (await column<number>(read, 'rowid', `entries WHERE ${narrowed}`, keys)).sort((a, b) => a - b);
  }
  const next = `(SELECT rowid AS number FROM entries WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE_LENGTH})`;
  for (let last = 0; ; ) {
    const rowids = await column<number>(read, 'number', next, [last]);
    yield rowids;
    if (rowids.length < PAGE_LENGTH) return;
    last = Math.max(...rowids);
  }
}

/**
 * The driver is synchronous, so a search must make way for requests. The candidates' row numbers come from an index,
 * which is quick. The rows, which are slow to read and to delete, are taken a few at a time.
 */
export async function* findInSteps(filter: EntryFilter, read: Read): AsyncIterable<string[]> {
  const [where, values] = toWhere(filter, CONDITIONS, '?');
  const among = `entries NOT INDEXED WHERE rowid IN (SELECT value FROM json_each(?${values.length + 1})) AND ${where}`;
  for await (const candidates of candidatesFor(filter, read)) {
    for (const rowids of inPages(candidates)) {
      if (candidates.length > SHORT_PAGE_LENGTH) await nextTurn();
      const ids = await column<string>(read, 'id', among, [...values, JSON.stringify(rowids)]);
      for (const page of inPages(ids, SHORT_PAGE_LENGTH)) {
        yield page;
        if (ids.length > SHORT_PAGE_LENGTH) await nextTurn();
      }
    }
  }
}
