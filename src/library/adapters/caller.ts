import { z } from 'zod';
import { label, seconds } from '../../core/fields.js';
import { PROFILES, type Profile } from '../../core/gate-options.js';
import { parse } from '../../core/parse.js';

/** Whose requests an adapter makes. An adapter is cheap, so make one for each tenant or end user. */
export interface AdapterOptions {
  principal: string;
  user?: string | undefined;
  namespace?: string | undefined;
  profile?: Profile | undefined;
  /** In seconds. */
  ttl?: number | undefined;
  tags?: readonly string[] | undefined;
}

export const adapterOptions = z.strictObject({
  principal: label.min(1),
  user: z.string().min(1).optional(),
  namespace: label.min(1).optional(),
  profile: z.enum(PROFILES).optional(),
  ttl: seconds.optional(),
  tags: z.array(label.min(1)).optional(),
});

export const readCaller = (options: AdapterOptions): AdapterOptions =>
  parse(adapterOptions, options, 'INVALID_OPTIONS', 'options');
