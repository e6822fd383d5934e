import { z } from 'zod';

const CENTURY_SECONDS = 100 * 365 * 86_400;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const seconds = z.number().positive().max(CENTURY_SECONDS);
export const milliseconds = z.int().positive().max(LONGEST_TIMER_MS);
export const httpUrl = z.url({ protocol: /^https?$/, error: 'expected an http:// or https:// address' });

/** A principal, namespace, model or tag: text that every store can hold and find again. */
export const label = z
  .string()
  .max(1024)
  .refine((text) => text.isWellFormed() && !text.includes('\0'), 'expected well-formed text without NUL');
