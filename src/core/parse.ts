import { z } from 'zod';
import { type ErrorCode, VetocacheError } from './errors.js';

/** Validates what a user supplied, and names each fault by its path. */
export function parse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  code: ErrorCode,
  subject: string,
): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
  );
  throw new VetocacheError(code, `invalid ${subject}: ${faults.join('; ')}`);
}
