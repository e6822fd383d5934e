import type { TextExchange } from '../protocol.js';

export const textExchange: TextExchange = {
  answerField: 'content',
  // The API requires a limit, which is no part of the keys.
  request: (messages, system) => ({ messages, system, max_tokens: Number.MAX_SAFE_INTEGER }),
  naming: (user) => ({ metadata: { user_id: user } }),
  reply: (text, model, { inputTokens, outputTokens }, { random }) => ({
    id: `msg_${random}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [{ type: 'text', text }],
    stop_reason: 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: inputTokens, output_tokens: outputTokens },
  }),
};
