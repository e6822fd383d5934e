import { clock } from '../core/clock.js';
import type { Entry } from '../core/entry.js';
import { checked, jsonRows, LineFaults } from '../evaluate/rows.js';
import { readLinesApart } from '../evaluate/text-file.js';
import type { GuardedStore } from '../stores/guarded-store.js';
import { PAGE_LENGTH } from '../stores/store.js';
import { entryLine } from './entry-lines.js';

const BATCH_CHARACTERS = 4 * 2 ** 20;

export interface Imported {
  written: number;
  /** The store had the entry, or a later one for the same request. */
  present: number;
  expired: number;
  faults: LineFaults;
}

/** Of two entries for one request the later wins, so an import undoes no refresh and no later feedback. */
async function lacking(store: GuardedStore, batch: Entry[]): Promise<Entry[]> {
  const rivals = await store.read((target) => target.idsOf(batch.map(({ exactKey }) => exactKey)));
  const held = await store.read((target) => target.heads([...rivals, ...batch.map(({ id }) => id)]));
  const ids = new Set(held.map(({ id }) => id));
  const live = held.filter(({ expiresAt }) => expiresAt > clock.now());
  const latest = new Map(live.map(({ exactKey, createdAt }) => [exactKey, createdAt]));
  const wanted = new Map<string, Entry>();
  for (const entry of batch) {
    if (ids.has(entry.id) || entry.createdAt <= (latest.get(entry.exactKey) ?? -1)) continue;
    ids.add(entry.id);
    latest.set(entry.exactKey, entry.createdAt);
    wanted.set(entry.exactKey, entry);
  }
  return [...wanted.values()];
}

/** Takes every good line, and names the others. Throws `INVALID_FILE` and `STORE_UNAVAILABLE`. */
export async function importLines(store: GuardedStore, path: string): Promise<Imported> {
  const result: Imported = { written: 0, present: 0, expired: 0, faults: new LineFaults() };
  let batch: Entry[] = [];
  let characters = 0;
  const flush = async (): Promise<void> => {
    const entries = await lacking(store, batch);
    if (entries.length > 0) await store.write((target) => target.put(entries));
    result.written += entries.length;
    result.present += batch.length - entries.length;
    [batch, characters] = [[], 0];
  };
  for await (const row of jsonRows(readLinesApart(path))) {
    try {
      if ('fault' in row) throw new Error(row.fault);
      if (!('format' in row.fields)) throw new Error('not a line of an export; `warm` reads a log or an FAQ');
      const { format: _, ...entry } = checked(entryLine, row.fields);
      if (entry.expiresAt <= clock.now()) result.expired++;
      else batch.push(entry);
      characters += entry.text.length + entry.payload.length;
    } catch (error) {
      result.faults.add(row.line, error);
    }
    if (batch.length === PAGE_LENGTH || characters >= BATCH_CHARACTERS) await flush();
  }
  await flush();
  return result;
}
