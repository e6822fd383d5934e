import { z } from 'zod';
import { label, seconds } from '../../core/fields.js';
import { parse } from '../../core/parse.js';

/** Whose requests an adapter makes. An adapter is cheap, so make one for each tenant or end user. */
export interface AdapterOptions {
  principal: string;
  namespace?: string | undefined;
  /** In seconds. */
  ttl?: number | undefined;
  tags?: readonly string[] | undefined;
}

export const adapterOptions = z.strictObject({
  principal: label.min(1),
  namespace: label.min(1).optional(),
  ttl: seconds.optional(),
  tags: z.array(label.min(1)).optional(),
});

export const readCaller = (options: AdapterOptions): AdapterOptions =>
  parse(adapterOptions, options, 'INVALID_OPTIONS', 'options');
