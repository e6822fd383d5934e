import { createHash } from 'node:crypto';

export type Part = 'tune' | 'held-out';

/**
 * Which half of a labelled set a row belongs to. The row's group alone decides, so rewordings of one question stay
 * together and adding rows moves none. A row without a group is grouped by its first text.
 */
export function partOf(row: { group?: string | number | undefined; a?: string; text?: string }): Part {
  const key = String(row.group ?? row.a ?? row.text);
  return createHash('sha256').update(key).digest().readUInt8(0) % 2 === 0 ? 'tune' : 'held-out';
}
