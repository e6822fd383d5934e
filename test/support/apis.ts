// The three model APIs from a client's side, so that one test can run on each.

const turnsOf = (prompt, history = []) => [
  ...history.map((content, at) => ({ role: at % 2 === 0 ? 'user' : 'assistant', content })),
  { role: 'user', content: prompt },
];

const SCHEMA = { type: 'object', properties: {} };

export const chat = {
  name: 'chat',
  path: '/v1/chat/completions',
  auth: (key) => ({ authorization: `Bearer ${key}` }),
  body: (prompt, { system, history, limit, user, tools }) => ({
    model: 'gpt-test',
    messages: [...(system ? [{ role: 'system', content: system }] : []), ...turnsOf(prompt, history)],
    max_completion_tokens: limit,
    user,
    tools: tools?.map((name) => ({ type: 'function', function: { name, parameters: SCHEMA } })),
  }),
  textOf: (json) => json.choices?.[0].message.content,
  deltaOf: (event) => event.choices?.[0]?.delta.content,
};

export const responses = {
  name: 'responses',
  path: '/v1/responses',
  auth: chat.auth,
  body: (prompt, { system, history, limit, user, tools }) => ({
    model: 'gpt-test',
    input: turnsOf(prompt, history),
    instructions: system,
    max_output_tokens: limit,
    store: false,
    user,
    tools: tools?.map((name) => ({ type: 'function', name, parameters: SCHEMA })),
  }),
  textOf: (json) => json.output?.find(({ type }) => type === 'message')?.content[0].text,
  deltaOf: (event) => event.type === 'response.output_text.delta' && event.delta,
};

export const messages = {
  name: 'messages',
  path: '/v1/messages',
  auth: (key) => ({ 'x-api-key': key, 'anthropic-version': '2023-06-01' }),
  body: (prompt, { system, history, limit = 1024, user, tools }) => ({
    model: 'claude-test',
    messages: turnsOf(prompt, history),
    system,
    max_tokens: limit,
    metadata: user && { user_id: user },
    tools: tools?.map((name) => ({ name, input_schema: SCHEMA })),
  }),
  textOf: (json) => json.content?.find(({ type }) => type === 'text')?.text,
  deltaOf: (event) => event.delta?.text,
};

export const APIS = [chat, responses, messages];

/** Sends one request. Options: key (null for none), headers, stream, system, history, limit, user, tools, extra. */
export function post(url, api, prompt, { key = 'sk-test', headers, stream, extra, signal, path, ...options } = {}) {
  return fetch(url + (path ?? api.path), {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && api.auth(key)), ...headers },
    body: JSON.stringify({ ...api.body(prompt, options), stream, ...extra }),
    signal,
  });
}

/** Reads a response to its end. `outcome` is "HIT exact", "MISS cold" and so on; `broken` means the socket was cut. */
export async function readReply(api, response) {
  const chunks = [];
  let broken = false;
  try {
    for await (const chunk of response.body) chunks.push(chunk);
  } catch {
    broken = true;
  }
  const body = Buffer.concat(chunks).toString();
  const { status, headers } = response;
  const reply = {
    status,
    headers,
    body,
    broken,
    outcome: `${headers.get('x-cache')} ${headers.get('x-cache-reason')}`,
  };
  if (!headers.get('content-type')?.startsWith('text/event-stream')) {
    const json = JSON.parse(body);
    return { ...reply, json, text: api.textOf(json) };
  }
  const events = [...body.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));
  return { ...reply, events, text: events.map(api.deltaOf).filter(Boolean).join('') };
}

export async function ask(url, api, prompt, options) {
  return readReply(api, await post(url, api, prompt, options));
}
