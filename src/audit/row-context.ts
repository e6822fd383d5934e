import type { Query } from '../cache/query.js';
import { isObject } from '../core/json.js';

const LONGEST_PART = 200;

/** The beginnings of what stood around a question, without which a person cannot judge it. */
export interface RowContext {
  system?: string | undefined;
  /** The user's turn before. */
  earlier?: string | undefined;
  document?: string | undefined;
}

function firstText(content: unknown): string | undefined {
  if (Array.isArray(content)) return firstText(content[0]);
  if (isObject(content)) return firstText(content.text);
  return typeof content === 'string' ? content : undefined;
}

/** A copy, since a slice would keep the whole of its source in memory. */
function beginningOf(text = ''): string | undefined {
  const beginning = text.slice(0, LONGEST_PART).trim();
  return beginning ? Buffer.from(text.length > LONGEST_PART ? `${beginning}…` : beginning).toString() : undefined;
}

export function contextOf({ request, split }: Query): RowContext | undefined {
  const [before, after] = split.surroundings;
  const context = {
    system: beginningOf(firstText(request.system)),
    earlier: beginningOf(request.previousPrompt),
    document: beginningOf(before.length > after.length ? before : after || request.adjacentText),
  };
  return Object.values(context).some(Boolean) ? context : undefined;
}
