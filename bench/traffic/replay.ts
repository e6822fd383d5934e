import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import OpenAI from 'openai';
import { parse } from '../../src/core/parse.js';
import { proxyOptions } from '../../src/proxy/options.js';
import { startProxy } from '../../src/proxy/server.js';
import type { Call, Workload } from './workloads.js';

const AT_ONCE = 8;

export interface Outcome {
  call: Call;
  reason: string;
  hit: boolean;
  wrong: boolean;
  /** A call whose answer this one got. */
  served: Call | undefined;
}

/** Sends the calls in order through a new proxy, with the official SDK, to a mock model on loopback. */
export async function replay({ calls, options }: Workload, settings: object): Promise<Outcome[]> {
  // The request id is no part of the cache's keys, and tells the mock which call it has.
  const model = createServer((request, response) => {
    const content = calls[Number(request.headers['x-request-id'])]?.answer;
    const choices = [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }];
    response.setHeader('content-type', 'application/json');
    request.resume().on('end', () => response.end(JSON.stringify({ id: 'mock', object: 'chat.completion', choices })));
  });
  await once(model.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(model.address() as AddressInfo).port}`;
  const given = {
    store: 'memory',
    port: 0,
    upstream: `${origin}/v1`,
    anthropicUpstream: origin,
    ...options,
    ...settings,
  };
  const proxy = await startProxy(parse(proxyOptions, given, 'INVALID_OPTIONS', 'options'));
  const client = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'bench', maxRetries: 0 });
  const byAnswer = new Map(calls.map((call) => [call.answer, call]));
  const outcomes: Outcome[] = [];
  const waiting = calls.entries();
  const sendAll = async (): Promise<void> => {
    for (const [at, call] of waiting) {
      const { data, response } = await client.chat.completions
        .create({ model: 'mock', ...call.body }, { headers: { 'x-request-id': String(at) } })
        .withResponse();
      const hit = response.headers.get('x-cache') === 'HIT';
      const served = byAnswer.get(data.choices[0]?.message.content ?? '');
      const wrong = hit && served?.key !== call.key;
      outcomes[at] = { call, reason: response.headers.get('x-cache-reason') ?? '', hit, wrong, served };
    }
  };
  try {
    await Promise.all(Array.from({ length: AT_ONCE }, sendAll));
    return outcomes;
  } finally {
    await proxy.close();
    model.close();
  }
}
