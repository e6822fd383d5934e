import type { Entries } from '../entries/entries.js';
import { type Label, pairKeys } from './labels.js';

/** Two questions that never get each other's answer, for one principal. The texts are missing if the log kept none. */
export interface BlockedPair extends Pick<Label, 'a' | 'b'> {
  pairId: string;
  principal: string;
  /** When it was blocked, in epoch milliseconds. */
  time: number;
}

/** The latest first. Throws `STORE_UNAVAILABLE`, as all here do. */
export async function blockedPairs(entries: Entries): Promise<BlockedPair[]> {
  const pairs: BlockedPair[] = [];
  for await (const page of entries.find({ kind: 'feedback' })) {
    for (const { exactKey, payload, principal, createdAt } of page) {
      const { pair, label, a, b }: Label = JSON.parse(payload);
      // A comparison's label is kept under another key, and blocks nothing.
      if (pair === exactKey && label === 'distinct') pairs.push({ pairId: pair, principal, time: createdAt, a, b });
    }
  }
  return pairs.sort((x, y) => y.time - x.time);
}

export async function principalsBlocking(entries: Entries, a: string, b: string): Promise<string[]> {
  const blocks = (await blockedPairs(entries)).filter(({ pairId, principal }) =>
    pairKeys(principal, a, b).includes(pairId),
  );
  return blocks.map(({ principal }) => principal);
}
