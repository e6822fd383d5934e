import { once } from 'node:events';
import { createServer } from 'node:http';
import { spell, spellEmbeddings } from './wire-formats.js';

const API_BY_PATH = { completions: 'chat', responses: 'responses', messages: 'messages', embeddings: 'embeddings' };

/** `{ promise, open }`, to hold an answer back until a test lets it go. */
export function latch() {
  let open = () => {};
  const promise = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { promise, open };
}

function promptOf({ messages, input }) {
  const turns = messages ?? input;
  const content = Array.isArray(turns) ? turns.findLast((turn) => turn?.role === 'user')?.content : turns;
  return Array.isArray(content) ? content.findLast((part) => part.text)?.text : content;
}

function parse(bytes) {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

async function stream(response, frames, { midway, breaks, headers }) {
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers });
  const half = Math.ceil(frames.length / 2);
  await new Promise((resolve) => response.write(frames.slice(0, half).join(''), resolve));
  await midway;
  if (breaks === 'destroy') return response.destroy();
  response.end(breaks === 'end' ? '' : frames.slice(half).join(''));
}

/**
 * The one mock provider, for Chat, Responses, Messages and embeddings; on other paths it describes the request.
 * By default it answers "answer N to: PROMPT". Set `respond`, or queue replies with `next`. A reply may have:
 *   text, toolCalls: [{ name, args }], thinking: { text, signature }, finish: 'length' | 'refusal', outputTokens;
 *   status, json, headers; raw: (response) => void;
 *   before and midway, promises to wait for; breaks: 'end' (cleanly, half way) | 'destroy'.
 */
export async function startUpstream() {
  const queued = [];
  const server = createServer(async (request, response) => {
    const bytes = Buffer.concat(await request.toArray().catch(() => []));
    const { method, url, headers } = request;
    if (headers['x-vetocache-check']) {
      upstream.checks.push({ method, url, headers });
      const verdict = (await upstream.respondToCheck({ headers })) ?? {};
      return response.writeHead(verdict.status ?? 200, verdict.headers).end('{}');
    }
    const body = parse(bytes);
    const api = body && API_BY_PATH[url.split('?')[0].split('/').at(-1)];
    const call = { method, url, headers, bytes, body, api, prompt: body && promptOf(body), aborted: false };
    const serial = upstream.calls.push(call);
    response.on('close', () => {
      call.aborted = !response.writableFinished;
    });

    const reply = queued.shift() ?? (await upstream.respond(call)) ?? {};
    await reply.before;
    if (reply.raw) return reply.raw(response);
    const send = (json) =>
      response
        .writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers })
        .end(JSON.stringify(json));
    if (reply.json) return send(reply.json);
    if (!api) return send({ method, url, length: bytes.length });
    if (api === 'embeddings') return send(spellEmbeddings(body));

    const text = reply.toolCalls ? '' : `answer ${serial} to: ${String(call.prompt).slice(-200)}`;
    const { json, frames } = spell(api, { serial, text, ...reply }, body);
    return body.stream ? stream(response, frames, reply) : send(json);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const upstream = {
    /** Without `/v1`. */
    url: `http://127.0.0.1:${server.address().port}`,
    calls: [],
    respond: (_call) => ({}),
    /** The proxy's free calls about a key or an origin, which are kept apart from `calls`. */
    checks: [],
    respondToCheck: (_check) => ({}),
    next: (...replies) => void queued.push(...replies),
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return upstream;
}
