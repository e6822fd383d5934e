import { isObject, type JsonObject, objectsIn, parseJsonOrUndefined, without } from '../../core/json.js';
import { presentFields } from '../conversation.js';
import type { StreamEvent } from '../events.js';
import type { Assembler } from '../protocol.js';

export class MessageAssembler implements Assembler {
  #message: JsonObject | undefined;
  readonly #blocks: JsonObject[] = [];
  readonly #inputs = new Map<JsonObject, string>();
  #openBlocks = 0;
  #understood = true;
  #ended = false;

  add({ data, json }: StreamEvent): boolean {
    if (json) this.#understood &&= this.#apply(json);
    else if (data) this.#understood = false;
    if (json?.type === 'message_stop') this.#ended = true;
    return this.#ended;
  }

  response(): JsonObject | undefined {
    if (!this.#message || !this.#ended || !this.#understood || this.#openBlocks !== 0) return undefined;
    return { ...this.#message, content: this.#blocks };
  }

  /** Returns whether it understood the event. */
  #apply(event: JsonObject): boolean {
    const block = this.#blocks[Number(event.index)];
    switch (event.type) {
      case 'ping':
      case 'message_stop':
        return true;
      case 'message_start':
        if (!isObject(event.message)) return false;
        this.#message = event.message;
        return objectsIn(event.message.content).length === 0;
      case 'content_block_start':
        if (event.index !== this.#blocks.length || !isObject(event.content_block)) return false;
        this.#blocks.push({ ...event.content_block });
        this.#openBlocks++;
        return true;
      case 'content_block_delta':
        return block !== undefined && isObject(event.delta) && this.#extend(block, event.delta);
      case 'content_block_stop':
        this.#openBlocks--;
        return block !== undefined && this.#finish(block);
      case 'message_delta':
        return this.#conclude(event);
      default:
        return false;
    }
  }

  #extend(block: JsonObject, delta: JsonObject): boolean {
    if (delta.type === 'text_delta') block.text = `${block.text ?? ''}${delta.text}`;
    else if (delta.type === 'thinking_delta') block.thinking = `${block.thinking ?? ''}${delta.thinking}`;
    else if (delta.type === 'signature_delta') block.signature = delta.signature;
    else if (delta.type === 'citations_delta') block.citations = [...objectsIn(block.citations), delta.citation];
    else if (delta.type === 'input_json_delta')
      this.#inputs.set(block, `${this.#inputs.get(block) ?? ''}${delta.partial_json}`);
    else return false;
    return true;
  }

  #finish(block: JsonObject): boolean {
    const input = this.#inputs.get(block);
    if (!input) return true;
    block.input = parseJsonOrUndefined(input);
    return block.input !== undefined;
  }

  #conclude(event: JsonObject): boolean {
    if (!this.#message || !isObject(event.delta)) return false;
    const earlier = isObject(this.#message.usage) ? this.#message.usage : {};
    // The counters are cumulative, so those that are given replace the earlier ones.
    const later = isObject(event.usage) ? presentFields(event.usage, Object.keys(event.usage)) : {};
    const others = without(event, ['type', 'delta', 'usage']);
    this.#message = { ...this.#message, ...others, ...event.delta, usage: { ...earlier, ...later } };
    return true;
  }
}
