import type { TextExchange } from '../protocol.js';

export const textExchange: TextExchange = {
  answerField: 'output',
  request: (input, instructions) => ({ input, instructions }),
  naming: (user) => ({ user }),
  reply: (text, model, { inputTokens, outputTokens }, { random, created }) => ({
    id: `resp_${random}`,
    object: 'response',
    created_at: created,
    status: 'completed',
    error: null,
    incomplete_details: null,
    model,
    output: [
      {
        id: `msg_${random}`,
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
};
