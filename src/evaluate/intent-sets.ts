import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { z } from 'zod';
import type { Notify } from '../core/breaker.js';
import { messageOf, VetocacheError } from '../core/errors.js';
import { readRows } from './rows.js';
import { type Rate, rate } from './statistics.js';

/** The Schema-Guided Dialogue set gives one thing several names, one for each of its sibling services. */
const SIBLING_NAMES = [
  'LookupSong LookupMusic',
  'PlaySong PlayMedia',
  'origin from_location from_city origin_city origin_airport',
  'place city city_of_event location pickup_city destination to_location to_city destination_city destination_airport',
  'people travelers group_size num_passengers passengers number_of_seats number_of_tickets party_size number_of_riders',
  'start_date leaving_date departure_date pickup_date',
  'end_date dropoff_date',
  'departure_time leaving_time',
  'kind category subcategory event_type cuisine type car_type fare_type',
  'seating_class flight_class',
  'director directed_by',
  'cast actors starring',
].map((names) => names.split(' '));
/** These are numbered like siblings, but one finds salons, the next dentists, and so on. */
const UNRELATED_SERVICES = /^Services_/;
/** Outside that set a slot's value is a piece of the text, so one value has several spellings. */
const SAME_VALUES = [
  ['movie', 'film'],
  ['movie theatre', 'movie house', 'cinema'],
  ['movie schedule', 'movie time', 'schedule', 'time'],
  ['nearest', 'closest'],
  ['nearby', 'close by'],
  ['in the neighborhood', 'in the neighbourhood'],
];
const NO_PREFERENCE = 'dontcare';
const NUMBER_WORDS = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ');
const FILLERS = new Set('a an the please can could would you me kindly hey olly alexa'.split(' '));

const row = z.object({ text: z.string().min(1), intent: z.string().min(1), slots: z.record(z.string(), z.string()) });

/** A request with its labels, canonicalised so that one meaning has one spelling. */
export interface IntentRequest {
  text: string;
  intent: string;
  slots: Record<string, string>;
  /** Requests with different keys have different answers. Equal keys prove equal answers only where there are slots. */
  key: string;
}

export interface IntentSet {
  name: string;
  requests: IntentRequest[];
}

const sharedName = (name: string): string => SIBLING_NAMES.find((names) => names.includes(name))?.[0] ?? name;

// The gate has its own notion of words and numbers. Labels that borrowed it would agree with its mistakes.
function wordsOf(text: string): string[] {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.map((word) => (NUMBER_WORDS.includes(word) ? String(NUMBER_WORDS.indexOf(word)) : word));
}

function canonicalValue(value: string): string {
  const words = wordsOf(value).filter((word, at) => at > 0 || word !== 'the');
  const singular = words
    .join(' ')
    .replace(/(?<=\p{L}{3})s$/u, '')
    .replace(/theater$/, 'theatre');
  return SAME_VALUES.find((spellings) => spellings.includes(singular))?.[0] ?? singular;
}

function canonicalise({ text, ...labels }: z.output<typeof row>): IntentRequest {
  const merged = UNRELATED_SERVICES.test(labels.intent) ? labels.intent : labels.intent.replace(/_\d+\./, '.');
  const intent = merged.split('.').map(sharedName).join('.');
  const hasSiblings = merged !== labels.intent;
  const slots: Record<string, string> = {};
  for (const [given, value] of Object.entries(labels.slots)) {
    const name = hasSiblings ? sharedName(given) : given;
    if (value === NO_PREFERENCE) continue;
    slots[name] = [slots[name] ?? [], canonicalValue(value)].flat().sort().join(', ');
  }
  const listed = Object.entries(slots).map(([name, value]) => `${name}=${value}`);
  return { text, intent, slots, key: `${intent}(${listed.sort().join('; ')})` };
}

export const hasSlots = ({ slots }: IntentRequest): boolean => Object.keys(slots).length > 0;

/** Equal for two texts that differ only in case, punctuation and filler words. */
export function withoutFillers(text: string): string {
  const words = wordsOf(text);
  return words.filter((word) => !FILLERS.has(word)).join(' ');
}

/**
 * How often the labels disagree where no cache could be blamed: a request against the first one that differs from it
 * only in fillers. Identical texts are left out, since the exact layer serves those.
 */
export function labelNoise(requests: readonly IntentRequest[]): { withSlots: Rate; withoutSlots: Rate } {
  const firsts = new Map<string, IntentRequest>();
  const tallies = { withSlots: { k: 0, n: 0 }, withoutSlots: { k: 0, n: 0 } };
  for (const request of requests) {
    const core = withoutFillers(request.text);
    const first = firsts.get(core) ?? request;
    firsts.set(core, first);
    if (first.text === request.text) continue;
    const tally = hasSlots(first) || hasSlots(request) ? tallies.withSlots : tallies.withoutSlots;
    tally.n++;
    if (first.key !== request.key) tally.k++;
  }
  const { withSlots, withoutSlots } = tallies;
  return { withSlots: rate(withSlots.k, withSlots.n), withoutSlots: rate(withoutSlots.k, withoutSlots.n) };
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => name.endsWith('.jsonl'));
  if (names.length === 0) throw new Error('it holds no .jsonl file');
  return names.sort().map((name) => join(path, name));
}

/** Reads a JSONL file of `text`, `intent` and `slots`, or every such file in a folder. */
export async function loadIntentSets(path: string, notify?: Notify): Promise<IntentSet[]> {
  const files = await filesAt(path).catch((error) => {
    throw new VetocacheError('INVALID_FILE', `cannot read ${path}: ${messageOf(error)}`);
  });
  return Promise.all(
    files.map(async (file) => ({
      name: basename(file, '.jsonl'),
      requests: await readRows(file, ['text', 'intent', 'slots'], row, canonicalise, notify),
    })),
  );
}
