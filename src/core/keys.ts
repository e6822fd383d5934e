import { hash } from 'node:crypto';

/** Changing how keys are made orphans every stored entry, so it needs a new version and a migration. */
export const KEY_VERSION = 1;

export const digest = (text: string): string => hash('sha256', text, 'base64url');
