import { createContext, Script } from 'node:vm';
import { type Schema, Validator } from '@cfworker/json-schema';
import { isObject } from '../core/json.js';
import type { Answer, Request } from '../core/request.js';

/** A schema is the caller's, and one of its patterns could keep the event loop busy for ever. */
const VALIDATION_LIMIT_MS = 100;
const sandbox = createContext({ work: undefined });
const runWork = new Script('work()');

export function fitsSchema(text: string, schema: unknown): boolean {
  try {
    const value = JSON.parse(text);
    // `"Sorry"` and `null` parse, but are not what JSON mode promises.
    if (!isObject(schema)) return typeof value === 'object' && value !== null;
    // The validator writes into the schema that it is given.
    sandbox.work = () => new Validator(structuredClone(schema) as Schema, '2020-12').validate(value).valid;
    return runWork.runInContext(sandbox, { timeout: VALIDATION_LIMIT_MS });
  } catch {
    return false;
  } finally {
    sandbox.work = undefined;
  }
}

/** Whether an answer is blank, or is not the JSON that was asked for. A retry must then reach the model. */
export function isMalformed({ format }: Request, { texts = [], toolCalls }: Omit<Answer, 'payload'>): boolean {
  if (toolCalls?.length) return false;
  return texts.some((text) => !/[^\s\p{Cf}]/u.test(text) || (format !== undefined && !fitsSchema(text, format.schema)));
}
