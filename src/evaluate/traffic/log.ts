import { z } from 'zod';
import type { Notify } from '../../core/breaker.js';
import { readRows } from '../rows.js';
import { secondsOf, spanInWords } from './times.js';
import { type ChatCall, sentOf, type Traffic } from './traffic.js';

export const scalar = z.union([z.string(), z.number()]).transform(String);
// JSON rounds a longer number, which would merge two tenants or two keys.
export const name = z
  .union([z.string(), z.number()])
  .refine(
    (given) => typeof given === 'string' || Math.abs(given) <= Number.MAX_SAFE_INTEGER,
    'too long for a JSON number; put it in quotes',
  )
  .transform(String);
// 1.000 may be one or a thousand, but 15.0 and 1.2E+03 are plain.
export const tokens = scalar
  .pipe(z.string().regex(/^\d+(?:\.00?|(?:\.\d+)?e\+?0?\d)?$/i, 'expected a whole number, without separators'))
  .transform(Number)
  .optional();

export const messages = z.array(z.looseObject({ role: z.string() })).min(1);

const row = z.object({
  prompt: scalar.optional(),
  system: z.string().optional(),
  request: z.looseObject({ messages }).optional(),
  messages: messages.optional(),
  tenant: name.default('default'),
  model: z.string().optional(),
  time: scalar.optional(),
  key: name.optional(),
  revision: name.optional(),
  inputTokens: tokens,
  outputTokens: tokens,
});

function callOf(fields: z.output<typeof row>): Omit<ChatCall, 'seconds'> & { time: number | undefined } {
  const { prompt, system, request, messages, key, revision, ...rest } = fields;
  if ([prompt, messages, request].filter((given) => given !== undefined).length !== 1) {
    throw new Error('expected exactly one of prompt, messages and request');
  }
  const opening = system === undefined ? [] : [{ role: 'system', content: system }];
  const turns = request?.messages ?? messages ?? [{ role: 'user', content: prompt }];
  return {
    ...rest,
    time: rest.time === undefined ? undefined : secondsOf(rest.time),
    model: rest.model ?? String(request?.model ?? ''),
    body: { ...request, messages: [...opening, ...turns] },
    label: key ? { key, revision } : undefined,
  };
}

/** A row without a time comes a second after the one before it. */
export async function loadLog(path: string, endUsersShare: boolean, notify?: Notify): Promise<Traffic> {
  const calls = await readRows(path, ['prompt'], row, callOf, notify);
  let seconds = (calls.find(({ time }) => time !== undefined)?.time ?? 0) - 1;
  const timed = calls.map(({ time, ...call }) => {
    seconds = time ?? seconds + 1;
    return { ...call, seconds };
  });
  const start = timed.sort((a, b) => a.seconds - b.seconds)[0]?.seconds ?? 0;
  const hasTimes = calls.some(({ time }) => time !== undefined);
  const span = hasTimes ? spanInWords(start, timed.at(-1)?.seconds ?? start) : 'no times, so one a second';
  return {
    source: `${path} (${span})`,
    requests: timed.map((call) => sentOf({ ...call, seconds: call.seconds - start }, endUsersShare)),
  };
}
