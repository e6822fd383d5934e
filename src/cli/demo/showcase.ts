import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.js';
import { isObject, objectsIn } from '../../core/json.js';
import { Random } from '../../evaluate/random.js';
import type { ProxySettings } from '../../proxy/options.js';
import { startProxy } from '../../proxy/server.js';
import { drawVisit } from './help-desk.js';

const MODEL = 'gpt-4o';
const ANSWER_HEADER = 'x-demo-answer';
const MODEL_DELAY_MS = 300;
const MEAN_PAUSE_MS = 50;
const SYSTEM_TOKENS = 900;

/** Stands in for the model. The demo's own client tells it what to answer, in a header that the cache is told to ignore. */
async function startMockModel(): Promise<Server> {
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    const prompt = String(objectsIn(isObject(body) && body.messages).at(-1)?.content);
    const content = String(request.headers[ANSWER_HEADER] ?? `A made-up answer to: ${prompt}`);
    await sleep(MODEL_DELAY_MS * (1 + Math.random()));
    const completion = {
      id: `chatcmpl-${randomBytes(8).toString('hex')}`,
      object: 'chat.completion',
      model: MODEL,
      choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
      usage: {
        prompt_tokens: SYSTEM_TOKENS + Math.ceil(prompt.length / 4),
        completion_tokens: Math.ceil(content.length / 4),
      },
    };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(completion));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

async function sendVisit(url: string, random: Random): Promise<void> {
  const { namespace, system, prompt, answer } = drawVisit(random);
  const messages = [
    { role: 'system', content: system },
    { role: 'user', content: prompt },
  ];
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: 'Bearer demo', 'x-cache-namespace': namespace, [ANSWER_HEADER]: answer },
    body: JSON.stringify({ model: MODEL, messages }),
  });
  await response.arrayBuffer();
}

/** Runs the real proxy between made-up customers and a made-up model, until it is told to stop. */
export async function showcase(given: ProxySettings, stopRequested: () => Promise<void>): Promise<void> {
  const model = await startMockModel();
  try {
    const upstream = `http://127.0.0.1:${(model.address() as AddressInfo).port}`;
    const { adminToken = randomBytes(12).toString('hex') } = given;
    const proxy = await startProxy({
      ...given,
      upstream: `${upstream}/v1`,
      anthropicUpstream: upstream,
      upstreams: [],
      ignoreHeaders: [ANSWER_HEADER],
      adminToken,
      audit: { share: 0.3, exactShare: 0.05, maxPerHour: 100_000, errorBudget: 0.02 },
    });
    console.log(`The dashboard is at ${proxy.url}/dashboard#token=${encodeURIComponent(adminToken)}`);
    console.log('Made-up customers are asking a made-up model through it. Press Ctrl-C to stop.');

    const random = new Random(1);
    let stopped = false;
    void stopRequested().then(() => {
      stopped = true;
    });
    while (!stopped) {
      sendVisit(proxy.url, random).catch((error) => stopped || console.error(`vetocache: ${messageOf(error)}`));
      await sleep(-MEAN_PAUSE_MS * Math.log(1 - random.next()));
    }
    await proxy.close();
  } finally {
    model.close();
    model.closeAllConnections();
  }
}
