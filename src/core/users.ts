import { hash } from 'node:crypto';

/** What an entry or a log row keeps of an end user's name. */
export const userHash = (name: string): string => hash('sha256', `user ${name}`).slice(0, 32);

/** The distinct names among a request's values, each as somebody would type it to erase that user. */
export function userNames(values: readonly unknown[]): string[] {
  return [...new Set(values.filter(Boolean).map((name) => (typeof name === 'string' ? name : JSON.stringify(name))))];
}
