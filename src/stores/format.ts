import { REQUEST_KINDS, type RequestKind } from '../core/entry.js';
import { VetocacheError } from '../core/errors.js';

/** Of the SQLite file, the Redis keys and the Postgres tables alike. */
export const FORMAT_VERSION = 1;

export function checkFormat(version: number | string): void {
  if (String(version) === String(FORMAT_VERSION)) return;
  const message = `it has format ${version}, and this release reads format ${FORMAT_VERSION}; upgrade vetocache`;
  throw new VetocacheError('STORE_FORMAT', message);
}

/** A kind that this release does not know reads as none, and so is decided again. */
export function toRequestKind(stored: string | null | undefined): RequestKind | null {
  return REQUEST_KINDS.find((kind) => kind === stored) ?? null;
}

export function vectorToBytes(vector: Float32Array): Buffer {
  return Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength);
}

/** A damaged vector reads as none, and so is embedded again. */
export function vectorFromBytes(bytes: ArrayBuffer | Uint8Array | null): Float32Array | null {
  if (!bytes?.byteLength || bytes.byteLength % Float32Array.BYTES_PER_ELEMENT !== 0) return null;
  // A driver's Buffer is an unaligned slice of a larger one, so it is copied.
  return new Float32Array(bytes instanceof Uint8Array ? new Uint8Array(bytes).buffer : bytes);
}
