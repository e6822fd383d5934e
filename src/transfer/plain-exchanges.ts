// A plain question and a plain answer, as each API's client and provider would write them.
import { randomUUID } from 'node:crypto';
import { clock } from '../core/clock.js';
import type { Usage } from '../core/entry.js';
import type { JsonObject } from '../core/json.js';
import type { ProtocolName } from '../protocols/index.js';

interface Dialect {
  path: string;
  request(turns: JsonObject[], system: string | undefined): JsonObject;
  naming(user: string): JsonObject;
  reply(text: string, model: unknown, usage: Usage): JsonObject;
}

const newId = (prefix: string): string => prefix + randomUUID().replaceAll('-', '');
const nowInSeconds = (): number => Math.floor(clock.now() / 1000);

export const DIALECTS: Record<ProtocolName, Dialect> = {
  chat: {
    path: '/v1/chat/completions',
    request: (turns, system) => ({ messages: system ? [{ role: 'system', content: system }, ...turns] : turns }),
    naming: (user) => ({ user }),
    reply: (content, model, { inputTokens, outputTokens }) => ({
      id: newId('chatcmpl-'),
      object: 'chat.completion',
      created: nowInSeconds(),
      model,
      choices: [
        { index: 0, message: { role: 'assistant', content, refusal: null }, logprobs: null, finish_reason: 'stop' },
      ],
      usage: { prompt_tokens: inputTokens, completion_tokens: outputTokens, total_tokens: inputTokens + outputTokens },
    }),
  },
  responses: {
    path: '/v1/responses',
    request: (input, instructions) => ({ input, instructions }),
    naming: (user) => ({ user }),
    reply: (text, model, { inputTokens, outputTokens }) => ({
      id: newId('resp_'),
      object: 'response',
      created_at: nowInSeconds(),
      status: 'completed',
      error: null,
      incomplete_details: null,
      model,
      output: [
        {
          id: newId('msg_'),
          type: 'message',
          role: 'assistant',
          status: 'completed',
          content: [{ type: 'output_text', text, annotations: [] }],
        },
      ],
      usage: {
        input_tokens: inputTokens,
        input_tokens_details: { cached_tokens: 0 },
        output_tokens: outputTokens,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: inputTokens + outputTokens,
      },
    }),
  },
  messages: {
    path: '/v1/messages',
    // The API requires a limit, which is no part of the keys.
    request: (messages, system) => ({ messages, system, max_tokens: Number.MAX_SAFE_INTEGER }),
    naming: (user) => ({ metadata: { user_id: user } }),
    reply: (text, model, { inputTokens, outputTokens }) => ({
      id: newId('msg_'),
      type: 'message',
      role: 'assistant',
      model,
      content: [{ type: 'text', text }],
      stop_reason: 'end_turn',
      stop_sequence: null,
      usage: { input_tokens: inputTokens, output_tokens: outputTokens },
    }),
  },
};
