import type { IncomingHttpHeaders } from 'node:http';
import { label } from '../core/fields.js';
import { PROFILES } from '../core/gate-options.js';
import type { Controls } from '../core/request.js';
import { HttpError } from './errors.js';

/** Every header that `readControls` reads. */
export const CONTROL_HEADERS = ['cache-control', 'x-cache-ttl', 'x-cache-namespace', 'x-cache-tags', 'x-cache-profile'];

function refuse(header: string, expected: string): never {
  throw new HttpError(400, 'invalid_header', `${header} must be ${expected}`);
}

function wholeSeconds(header: string, text: string): number {
  return /^\d+$/.test(text) ? Number(text) : refuse(header, 'a whole number of seconds');
}

/** Node reads header bytes as Latin-1, and a name must equal the same name in a JSON body. */
function readLabel(header: string, text: string): string {
  return label.safeParse(Buffer.from(text, 'latin1').toString()).data ?? refuse(header, 'at most 1,024 characters');
}

function readCacheControl(header: string): Controls {
  const controls: Controls = {};
  for (const directive of header.toLowerCase().split(',')) {
    const [name, value = ''] = directive.split('=').map((part) => part.trim().replaceAll('"', ''));
    if (name === 'no-cache') controls.noCache = true;
    if (name === 'no-store') controls.noStore = true;
    if (name === 'max-age') {
      controls.maxAge = Math.min(wholeSeconds('Cache-Control: max-age', value), controls.maxAge ?? Infinity);
    }
  }
  return controls;
}

/** What the caller asks of the cache. It can tighten the operator's TTL and profile, and never loosen them. */
export function readControls(headers: IncomingHttpHeaders): Controls {
  const { 'cache-control': policy, 'x-cache-ttl': ttl, 'x-cache-namespace': namespace, 'x-cache-tags': tags } = headers;
  const controls = policy ? readCacheControl(policy) : {};
  if (ttl !== undefined) {
    const seconds = wholeSeconds('X-Cache-TTL', String(ttl));
    if (seconds === 0) controls.noStore = true;
    else controls.longestTtl = seconds;
  }
  const profile = headers['x-cache-profile']?.toString().toLowerCase();
  if (profile) {
    controls.profile =
      PROFILES.find((name) => name === profile) ?? refuse('X-Cache-Profile', `one of ${PROFILES.join(', ')}`);
  }
  if (namespace) controls.namespace = readLabel('X-Cache-Namespace', String(namespace));
  if (tags) {
    const named = String(tags).split(',');
    controls.tags = [...new Set(named.map((tag) => readLabel('each of X-Cache-Tags', tag).trim()).filter(Boolean))];
  }
  return controls;
}
