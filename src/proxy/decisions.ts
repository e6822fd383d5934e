import type { Hit } from '../cache/decision.js';
import { type Guide, hintFor } from '../policies/decisions/guide.js';
import type { Protocol } from '../protocols/protocol.js';

/** The response to serve for a replayed decision. Prose that was said about another wording is left out. */
export function callsFor({ entry, reason }: Hit, { tools }: Protocol): string {
  return reason === 'exact' ? entry.payload : JSON.stringify(tools.withoutProse(JSON.parse(entry.payload)));
}

export function guidedBody(body: Uint8Array, { tools }: Protocol, guide: Guide): Uint8Array {
  const request = JSON.parse(new TextDecoder().decode(body));
  return Buffer.from(JSON.stringify(tools.guided(request, guide.name, hintFor(guide))));
}
