import { isObject, type JsonObject } from '../core/json.js';

export const OPENAI_END_USER_FIELDS = ['user', 'safety_identifier'];

/** Fields that label a request, and that a Response repeats. */
export const OPENAI_LABEL_FIELDS = [
  ...OPENAI_END_USER_FIELDS,
  'metadata',
  'prompt_cache_key',
  'prompt_cache_retention',
  'prompt_cache_options',
];

/** What does not change the answer. Every other field is part of the key, whether we know it or not. */
export const OPENAI_UNKEYED_FIELDS = [...OPENAI_LABEL_FIELDS, 'stream', 'stream_options', 'service_tier', 'store'];

/** The one part of `metadata` that is keyed: gateways such as LiteLLM choose a deployment by it. */
export function routingTags(metadata: unknown): JsonObject | undefined {
  const tags = isObject(metadata) ? metadata.tags : undefined;
  return !tags || (Array.isArray(tags) && tags.length === 0) ? undefined : { tags };
}
