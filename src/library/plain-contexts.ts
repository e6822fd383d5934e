import type { PlainForm } from '../core/request.js';

/** By the `context` that an adapter has made, the same without its opening exchange of greetings. */
export const unopened = new WeakMap<object, Pick<PlainForm, 'context' | 'previousPrompt'>>();
