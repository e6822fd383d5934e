import { Readable } from 'node:stream';
import { LRUCache } from 'lru-cache';
import type { UpstreamReply } from './upstream-reply.js';

const REFUSALS = [400, 422];
const LONGEST_REFUSAL_BYTES = 16 * 1024;
const MOST_MODELS = 1000;

export type ModelReply = UpstreamReply & { usageAsked: boolean };

/** The start of a body, and a stream that still gives all of it. */
async function peek(body: Readable): Promise<{ start: string; body: Readable }> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body.iterator({ destroyOnReturn: false })) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > LONGEST_REFUSAL_BYTES) break;
  }
  async function* whole(): AsyncGenerator<Buffer> {
    yield* chunks;
    if (!body.readableEnded) yield* body;
  }
  return { start: Buffer.concat(chunks).toString(), body: Readable.from(whole()) };
}

/** The proxy adds `stream_options` to a chat stream. A server that rejects them must still answer the client. */
export class StreamUsage {
  readonly #rejecting = new LRUCache<string, true>({ max: MOST_MODELS });

  /** `model` names a model at one upstream. `ask` sends the request with the options added, or as it came. */
  async ask(model: string, ask: (withUsage: boolean) => Promise<UpstreamReply>): Promise<ModelReply> {
    if (!this.#rejecting.has(model)) {
      const reply = await ask(true);
      if (!REFUSALS.includes(reply.status)) return { ...reply, usageAsked: true };
      const { start, body } = await peek(reply.body);
      if (!/stream_options|include_usage/.test(start)) return { ...reply, body, usageAsked: true };
      reply.body.destroy();
    }
    const reply = await ask(false);
    if (reply.status === 200) this.#rejecting.set(model, true);
    return { ...reply, usageAsked: false };
  }
}
