import type { TextExchange } from '../protocol.js';

export const textExchange: TextExchange = {
  answerField: 'choices',
  request: (turns, system) => ({ messages: system ? [{ role: 'system', content: system }, ...turns] : turns }),
  naming: (user) => ({ user }),
  reply: (content, model, { inputTokens, outputTokens }, { random, created }) => ({
    id: `chatcmpl-${random}`,
    object: 'chat.completion',
    created,
    model,
    choices: [
      { index: 0, message: { role: 'assistant', content, refusal: null }, logprobs: null, finish_reason: 'stop' },
    ],
    usage: { prompt_tokens: inputTokens, completion_tokens: outputTokens, total_tokens: inputTokens + outputTokens },
  }),
};
