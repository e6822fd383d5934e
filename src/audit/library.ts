import type { Engine } from '../cache/engine.js';
import type { Auditor } from './auditor.js';

/** What auditing adds to the library. Every type that this file exports is public. */
export type AuditMethods = Record<never, never>;

export function auditMethods(_parts: { engine: Engine; resolver: Auditor }): AuditMethods {
  return {};
}
