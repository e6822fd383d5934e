import type { Query } from '../cache/query.js';
import type { Candidate } from '../core/entry.js';
import { VetocacheError } from '../core/errors.js';
import { DAY_MS, type Records, recordKey } from '../entries/records.js';
import { normalForm } from '../gate/normal-form.js';

const FOR_EVER_MS = 36_500 * DAY_MS;
const COMPARED_LIFETIME_MS = 30 * DAY_MS;
/** Compared pairs share this many keys, which bounds them without any process having to count. */
const COMPARED_SLOTS = 10_000;

/** A row for `calibrate`. `a` is the stored question and `b` the one asked later. */
export interface LabelledPair {
  a: string;
  b: string;
  label: 'reuse' | 'distinct';
  /** Who labelled it: a person's feedback, the local comparison, or the judge. */
  source: 'feedback' | 'comparison' | 'judge';
}

/** A stored format. The texts are missing where the log did not keep them whole. */
export interface Label extends Pick<LabelledPair, 'label' | 'source'> {
  pair: string;
  a?: string | undefined;
  b?: string | undefined;
  /** The `questionKey` of each, in place of the texts. */
  questions?: readonly string[] | undefined;
}

export interface Pair {
  key: string;
  principal: string;
  users: readonly string[];
  texts: Pick<LabelledPair, 'a' | 'b'> | undefined;
  questions?: Label['questions'];
  /** The later question's request asked that nothing of it be stored. */
  noStore?: boolean | undefined;
}

const plain = (text: string): string =>
  text
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/^ | ?[.?!]{0,3} ?$/g, '');

/** A report also covers its pair the other way round, and with other capitals, spacing, courtesies or final punctuation. */
const spellingsOf = (text: string): [normal: string, asWritten: string] => {
  const written = plain(text);
  return [normalForm(written) || written, written];
};

function keysOf(principal: string, a: readonly string[], b: readonly string[]): string[] {
  return a.map((spelling, at) => recordKey('pair', principal, ...[spelling, b[at] as string].sort()));
}

/** Feedback is stored under the first key. Release 0.1.0 stored it under the second. */
export const pairKeys = (principal: string, a: string, b: string): string[] =>
  keysOf(principal, spellingsOf(a), spellingsOf(b));

/** Names one side of a pair, in all the spellings that a report covers. */
export const questionKey = (principal: string, text: string): string =>
  recordKey('question', principal, spellingsOf(text)[0]);

/** Labelled pairs of questions, kept in the store. A person's `distinct` blocks its pair. */
export class Labels {
  readonly #records: Records;

  constructor(records: Records) {
    this.#records = records;
  }

  /** One reported candidate bars them all, since the others are its rewordings or further off. */
  async reported({ request, question }: Query, candidates: readonly Candidate[]): Promise<Candidate | undefined> {
    const asked = spellingsOf(question);
    for (const candidate of candidates) {
      const key = keysOf(request.principal, spellingsOf(candidate.entry.text), asked).find(this.#records.has);
      if (key && (await this.#records.get<Label>(key))?.label === 'distinct') return candidate;
    }
    return undefined;
  }

  /** What a person last said of the pair. Throws `STORE_UNAVAILABLE`. */
  async feedbackOn(key: string): Promise<Label['label'] | undefined> {
    const found = await this.#records.get<Label>(key);
    return found?.pair === key ? found.label : undefined;
  }

  /** Forgets the feedback that blocks a pair, and says whether there was any. Throws `STORE_UNAVAILABLE`. */
  async unblock(key: string): Promise<boolean> {
    return (await this.feedbackOn(key)) === 'distinct' && this.#records.delete(key);
  }

  /** Replaces any earlier feedback on the pair. Throws `STORE_UNAVAILABLE`. */
  async keepFeedback({ key, principal, users, texts, questions }: Pair, label: Label['label']): Promise<void> {
    const content: Label = { pair: key, label, source: 'feedback', ...texts, questions };
    if (await this.#records.put(key, content, { lifetimeMs: FOR_EVER_MS, principal, users })) return;
    throw new VetocacheError('STORE_UNAVAILABLE', 'the store did not take the feedback; send it again');
  }

  async keepCompared(
    { key, principal, users, texts }: Pair,
    label: Label['label'],
    source: Label['source'],
  ): Promise<void> {
    if (!texts) return;
    const slot = recordKey('compared', Buffer.from(key, 'base64url').readUInt32BE() % COMPARED_SLOTS);
    const content: Label = { pair: key, label, source, ...texts };
    await this.#records.put(slot, content, { lifetimeMs: COMPARED_LIFETIME_MS, principal, users });
  }

  /** Each pair once. Feedback wins over a comparison. Throws `STORE_UNAVAILABLE`. */
  async all(): Promise<LabelledPair[]> {
    const labels = new Map<string, Label>();
    for await (const label of this.#records.values() as AsyncIterable<Label>) {
      if (label.pair && labels.get(label.pair)?.source !== 'feedback') labels.set(label.pair, label);
    }
    return [...labels.values()].flatMap(({ a, b, label, source }) => (a && b ? [{ a, b, label, source }] : []));
  }
}
