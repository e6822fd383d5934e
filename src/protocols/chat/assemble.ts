import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject, objectsIn, without } from '../../core/json.js';
import { isAbsent } from '../conversation.js';
import type { StreamEvent } from '../events.js';
import type { Assembler } from '../protocol.js';
import { bringsUsageUnasked, USAGE_UNASKED } from './usage.js';

const IN_FRAGMENTS = new Set(['content', 'refusal', 'reasoning', 'reasoning_content', 'arguments', 'input']);
const RESTATED = new Set(['role', 'id', 'type', 'name', 'finish_reason', 'stop_reason', 'native_finish_reason']);

interface Choice {
  fields: JsonObject;
  message: JsonObject;
  calls: Map<unknown, JsonObject>;
}

export class ChatAssembler implements Assembler {
  #fields: JsonObject = {};
  readonly #choices = new Map<number, Choice>();
  #understood = true;
  #ended = false;
  readonly #usageAsked: boolean;
  #usageUnasked = false;

  constructor(usageAsked: boolean) {
    this.#usageAsked = usageAsked;
  }

  add({ data, json }: StreamEvent): boolean {
    if (data?.trim() === '[DONE]') this.#ended = true;
    else if (json && isAbsent(json.error)) this.#addChunk(json);
    else if (data) this.#understood = false;
    return this.#ended;
  }

  lacksOnlyTerminator(): boolean {
    const choices = [...this.#choices.values()];
    return this.#understood && choices.length > 0 && choices.every(({ fields }) => fields.finish_reason);
  }

  response(): JsonObject | undefined {
    if (!this.#ended || !this.#understood) return undefined;
    const choices = [...this.#choices]
      .sort(([a], [b]) => a - b)
      .map(([index, { fields, message, calls }]) => ({
        index,
        message: {
          role: 'assistant',
          content: null,
          ...message,
          ...(calls.size > 0 && {
            tool_calls: [...calls].sort(([a], [b]) => Number(a) - Number(b)).map(([, call]) => call),
          }),
        },
        finish_reason: null,
        ...fields,
      }));
    return {
      ...this.#fields,
      object: 'chat.completion',
      choices,
      ...(this.#usageUnasked && { [USAGE_UNASKED]: true }),
    };
  }

  #addChunk(chunk: JsonObject): void {
    // Azure opens with a chunk whose id and model are empty, so a later value wins unless it is empty itself.
    const fields = Object.entries(without(chunk, ['choices', 'obfuscation']));
    const stated = fields.filter(([key, value]) => value || !(key in this.#fields));
    this.#fields = { ...this.#fields, ...Object.fromEntries(stated) };

    this.#usageUnasked ||= bringsUsageUnasked(chunk, this.#usageAsked);

    // Some servers restate the whole message so far beside each delta. Clients read the deltas.
    for (const { index, delta, message: _, ...rest } of objectsIn(chunk.choices)) {
      const position = Number(index ?? 0);
      const choice = this.#choices.get(position) ?? { fields: {}, message: {}, calls: new Map() };
      this.#choices.set(position, choice);
      this.#merge(choice.fields, rest);
      if (!isObject(delta)) continue;
      this.#merge(choice.message, without(delta, ['tool_calls']));
      for (const { index: place, ...fragment } of objectsIn(delta.tool_calls)) {
        if (typeof place !== 'number') this.#understood = false;
        if (!choice.calls.has(place)) choice.calls.set(place, {});
        this.#merge(choice.calls.get(place), fragment);
      }
    }
  }

  #merge(whole: JsonObject, fragment: JsonObject): void {
    for (const [key, value] of Object.entries(fragment)) {
      const held = Object.hasOwn(whole, key) ? whole[key] : undefined;
      if (key === '__proto__') this.#understood = false;
      else if (isAbsent(held)) whole[key] = typeof value === 'object' ? structuredClone(value) : value;
      else if (isAbsent(value) || value === '') continue;
      // Azure restates its filter's findings as the text grows. What it blocks shows in `finish_reason`.
      else if (key.startsWith('content_filter')) whole[key] = value;
      else if (Array.isArray(held) && Array.isArray(value)) held.push(...value);
      else if (isObject(held) && isObject(value)) this.#merge(held, value);
      else if (IN_FRAGMENTS.has(key) && typeof held === 'string' && typeof value === 'string')
        whole[key] = held + value;
      else if (RESTATED.has(key)) whole[key] = value;
      // Whether an unknown field continues or replaces itself cannot be guessed.
      else if (!isDeepStrictEqual(held, value)) this.#understood = false;
    }
  }
}
