import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { MODEL } from './workload.js';

const LONGEST_QUESTION = 200;
const PADDING = ' Open the menu, choose the item, and confirm.'.repeat(12);

export interface Upstream extends AsyncDisposable {
  /** Without `/v1`. */
  readonly url: string;
  /** The start of the question of every call so far. An answer begins with its position here. */
  readonly questions: readonly string[];
}

/** A provider on loopback that answers at once, in about 130 tokens. `onEmbeddings` serves `/v1/embeddings`. */
export async function startUpstream(onEmbeddings?: RequestListener): Promise<Upstream> {
  const questions: string[] = [];
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(404).end();
    if (onEmbeddings && request.url === '/v1/embeddings') return onEmbeddings(request, response);
    const { messages } = (await json(request)) as { messages: { content: string }[] };
    // A copy, since a slice would keep the whole prompt in memory.
    const serial = questions.push(structuredClone(messages.at(-1)?.content.slice(0, LONGEST_QUESTION) ?? '')) - 1;
    const message = { role: 'assistant', content: `${serial}.${PADDING}` };
    const completion = {
      id: `chatcmpl-${serial}`,
      object: 'chat.completion',
      created: Math.floor(Date.now() / 1000),
      model: MODEL,
      choices: [{ index: 0, message, finish_reason: 'stop' }],
      usage: { prompt_tokens: 60, completion_tokens: 130, total_tokens: 190 },
    };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(completion));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    questions,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
