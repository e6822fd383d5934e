// How each provider spells an answer. Written apart from src/protocols, so that tests do not check it against itself.

const pieces = (text) => text.match(/.{1,6}/gsu) ?? [];
const named = (type, fields = {}) => ({ name: type, data: { type, ...fields } });

function chat({ serial, text, toolCalls, finish, thinking, inputTokens, outputTokens }, request) {
  const head = { id: `chatcmpl-${serial}`, created: 1_700_000_000, model: request.model };
  const calls = toolCalls.map(({ name, args }, at) => ({
    id: `call_${serial}_${at}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  const finishReason = finish === 'length' ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop';
  const field = finish === 'refusal' ? 'refusal' : 'content';
  const signed = thinking && { reasoning_details: [{ type: 'reasoning.encrypted', data: thinking.signature }] };
  const usage = {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
    completion_tokens_details: { reasoning_tokens: 2 },
  };
  const withUsage = request.stream_options?.include_usage;
  const chunk = (choices, rest = withUsage && { usage: null }) => ({
    data: { ...head, object: 'chat.completion.chunk', choices, obfuscation: 'x1', ...rest },
  });
  const delta = (fields, finish_reason = null) => chunk([{ index: 0, delta: fields, finish_reason }]);
  const message = { role: 'assistant', content: null, [field]: text || null, ...signed };
  if (calls.length > 0) message.tool_calls = calls;
  return {
    json: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason: finishReason }], usage },
    events: [
      delta({ role: 'assistant', ...signed }),
      ...pieces(text).map((piece) => delta({ [field]: piece })),
      ...calls.flatMap((call, index) => [
        delta({ tool_calls: [{ ...call, index, function: { name: call.function.name, arguments: '' } }] }),
        ...pieces(call.function.arguments).map((part) =>
          delta({ tool_calls: [{ index, function: { arguments: part } }] }),
        ),
      ]),
      delta({}, finishReason),
      ...(withUsage ? [chunk([], { usage })] : []),
      { data: '[DONE]' },
    ],
  };
}

function responseItemEvents(item, output_index) {
  const at = { item_id: item.id, output_index };
  if (item.type === 'reasoning')
    return [['output_item.added', { output_index, item: { ...item, encrypted_content: '' } }]];
  if (item.type === 'function_call') {
    return [
      ['output_item.added', { output_index, item: { ...item, arguments: '', status: 'in_progress' } }],
      ...pieces(item.arguments).map((delta) => ['function_call_arguments.delta', { ...at, delta }]),
      ['function_call_arguments.done', { ...at, arguments: item.arguments }],
    ];
  }
  const [part] = item.content;
  const field = part.type === 'refusal' ? 'refusal' : 'text';
  const inPart = { ...at, content_index: 0 };
  return [
    ['output_item.added', { output_index, item: { ...item, content: [], status: 'in_progress' } }],
    ['content_part.added', { ...inPart, part: { ...part, [field]: '' } }],
    ...pieces(part[field]).map((delta) => [`${part.type}.delta`, { ...inPart, delta }]),
    [`${part.type}.done`, { ...inPart, [field]: part[field] }],
    ['content_part.done', { ...inPart, part }],
  ];
}

function responses({ serial, text, toolCalls, finish, thinking, inputTokens, outputTokens }, request) {
  const part =
    finish === 'refusal' ? { type: 'refusal', refusal: text } : { type: 'output_text', text, annotations: [] };
  const output = [
    thinking && { type: 'reasoning', id: `rs_${serial}`, summary: [], encrypted_content: thinking.signature },
    text && { type: 'message', id: `msg_${serial}`, role: 'assistant', status: 'completed', content: [part] },
    ...toolCalls.map(({ name, args }, at) => ({
      type: 'function_call',
      id: `fc_${serial}_${at}`,
      call_id: `call_${serial}_${at}`,
      name,
      arguments: JSON.stringify(args),
      status: 'completed',
    })),
  ].filter(Boolean);
  const json = {
    id: `resp_${serial}`,
    object: 'response',
    created_at: 1_700_000_000,
    model: request.model,
    status: finish === 'length' ? 'incomplete' : 'completed',
    incomplete_details: finish === 'length' ? { reason: 'max_output_tokens' } : null,
    error: null,
    instructions: request.instructions ?? null,
    metadata: request.metadata ?? {},
    max_output_tokens: request.max_output_tokens ?? null,
    output,
    usage: { input_tokens: inputTokens, output_tokens: outputTokens, total_tokens: inputTokens + outputTokens },
  };
  const started = { response: { ...json, status: 'in_progress', output: [], usage: null } };
  const steps = [
    ['created', started],
    ['in_progress', started],
    ...output.flatMap((item, at) => [
      ...responseItemEvents(item, at),
      ['output_item.done', { output_index: at, item }],
    ]),
    [json.status, { response: json }],
  ];
  return {
    json,
    events: steps.map(([type, fields], at) => named(`response.${type}`, { ...fields, sequence_number: at })),
  };
}

function blockDeltas(block) {
  if (block.type === 'text') return [{ text: '' }, pieces(block.text).map((text) => ({ type: 'text_delta', text }))];
  if (block.type === 'tool_use') {
    const parts = pieces(JSON.stringify(block.input));
    return [{ input: {} }, parts.map((partial_json) => ({ type: 'input_json_delta', partial_json }))];
  }
  const thoughts = pieces(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking }));
  return [{ thinking: '', signature: '' }, [...thoughts, { type: 'signature_delta', signature: block.signature }]];
}

function messages({ serial, text, toolCalls, finish, thinking, inputTokens, outputTokens }, request) {
  const content = [
    thinking && { type: 'thinking', thinking: thinking.text, signature: thinking.signature },
    text && { type: 'text', text },
    ...toolCalls.map(({ name, args }, at) => ({ type: 'tool_use', id: `toolu_${serial}_${at}`, name, input: args })),
  ].filter(Boolean);
  const stop = {
    stop_reason:
      { length: 'max_tokens', refusal: 'refusal' }[finish] ?? (toolCalls.length > 0 ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
  };
  const usage = { input_tokens: inputTokens, output_tokens: outputTokens };
  const json = {
    id: `msg_${serial}`,
    type: 'message',
    role: 'assistant',
    model: request.model,
    content,
    ...stop,
    usage,
  };
  const started = { ...json, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  return {
    json,
    events: [
      named('message_start', { message: started }),
      named('ping'),
      ...content.flatMap((block, index) => {
        const [empty, deltas] = blockDeltas(block);
        return [
          named('content_block_start', { index, content_block: { ...block, ...empty } }),
          ...deltas.map((delta) => named('content_block_delta', { index, delta })),
          named('content_block_stop', { index }),
        ];
      }),
      named('message_delta', { delta: stop, usage: { output_tokens: outputTokens } }),
      named('message_stop'),
    ],
  };
}

/** `{ json, frames }`: the answer whole, and as the text of each server-sent event. */
export function spell(api, answer, request) {
  const whole = { serial: 1, text: '', toolCalls: [], inputTokens: 30, outputTokens: 50, ...answer };
  const { json, events } = { chat, responses, messages }[api](whole, request);
  const frameOf = ({ name, data }) =>
    `${name ? `event: ${name}\n` : ''}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;
  return { json, frames: events.map(frameOf) };
}

export const embeddingOf = (input) => [input.length, 0.1, String(input).charCodeAt(0), -0.25];

export function spellEmbeddings({ input, model, encoding_format: format }) {
  const inputs = Array.isArray(input) && typeof input[0] !== 'number' ? input : [input];
  const encode = (numbers) =>
    format === 'base64' ? Buffer.from(new Float32Array(numbers).buffer).toString('base64') : numbers;
  const tokens = inputs.reduce((sum, { length }) => sum + length, 0);
  return {
    object: 'list',
    data: inputs.map((one, index) => ({ object: 'embedding', index, embedding: encode(embeddingOf(one)) })),
    model,
    usage: { prompt_tokens: tokens, total_tokens: tokens },
  };
}
