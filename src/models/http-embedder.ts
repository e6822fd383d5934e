import { z } from 'zod';
import { VetocacheError } from '../core/errors.js';
import { parse } from '../core/parse.js';
import type { EmbeddingModel } from './embedder.js';
import { fetchFailure, outgoingFetch } from './outgoing.js';

// Providers refuse over-long input rather than cut it. The gate reads the whole text in any case.
const WINDOW_CHARACTERS = 2000;

const reply = z.object({ data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()) })) });

/** Any OpenAI-compatible `/embeddings` endpoint. `baseUrl` includes its `/v1`. */
export function httpEmbedder(model: string, baseUrl: string, apiKey: string | undefined): EmbeddingModel {
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/\/$/, '')}/embeddings`;
  // Without the query string, which may hold a key.
  const address = url.origin + url.pathname;
  const headers = { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  return {
    // Local servers ignore the model's name, so the address is part of the identity.
    id: `openai:${model}@${url.host}${url.pathname}`,
    dimensions: undefined,
    concurrency: 8,
    windowCharacters: WINDOW_CHARACTERS,
    async embed(texts, signal) {
      const input = texts.map((text) => text.slice(0, WINDOW_CHARACTERS).toWellFormed());
      const body = JSON.stringify({ model, input });
      const response = await outgoingFetch(url, { method: 'POST', headers, body, signal }).catch((cause) => {
        throw new VetocacheError('MODEL_UNAVAILABLE', `cannot reach ${address}: ${fetchFailure(cause)}`, { cause });
      });
      if (!response.ok) {
        await response.body?.cancel();
        const code = response.status === 429 ? 'QUEUE_FULL' : 'MODEL_UNAVAILABLE';
        throw new VetocacheError(code, `${address} answered ${response.status}`);
      }
      const { data } = parse(
        reply,
        await response.json().catch(() => undefined),
        'MODEL_UNAVAILABLE',
        'embeddings reply',
      );
      return data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
    },
  };
}
