import { isObject } from '../core/json.js';

/** Where providers and gateways put reasoning that is signed for one conversation. */
const SIGNED_FIELD = /signature|^(?:reasoning_details|thinking_blocks|extra_content|encrypted_content)$/i;
/** What the model wrote for a tool, where a field may have any name. */
const ARGUMENT_FIELDS = ['input', 'args', 'arguments'];
const ID_FIELDS = ['id', 'call_id', 'toolCallId'];
const DEEPEST = 8;

/** LiteLLM appends Gemini's signature to a call's id, after this. */
export const SIGNATURE_IN_ID = '__thought__';

const isEmpty = (value: unknown): boolean =>
  !value || (typeof value === 'object' && Object.values(value).every((member) => !member));

/** Whether a message, or a call in it, carries a signature. The provider takes one back only after its own prompt. */
export function isSigned(value: unknown, depth = 0): boolean {
  if (depth > DEEPEST) return false;
  if (Array.isArray(value)) return value.some((member) => isSigned(member, depth + 1));
  if (!isObject(value)) return false;
  return Object.entries(value).some(([field, member]) => {
    if (ID_FIELDS.includes(field)) return String(member).includes(SIGNATURE_IN_ID);
    if (SIGNED_FIELD.test(field)) return !isEmpty(member);
    return !ARGUMENT_FIELDS.includes(field) && isSigned(member, depth + 1);
  });
}
