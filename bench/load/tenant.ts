import { request } from 'undici';
import { CHAT_PATH, requestBody } from '../proxy/workload.js';

export interface Reply {
  /** Such as `HIT exact`, `HTTP 503` or `no reply`. */
  result: string;
  /** Of the cache's decision. */
  id: string;
  bytes: number;
  ms: number;
}

type Headers = Record<string, string>;

/** Requests for this model go to the quiet tenant's own mock. */
export const QUIET_MODEL = 'quiet';

export const NO_STORE = { 'cache-control': 'no-store' };

export const isAnswered = ({ result }: Reply): boolean => /^(?:HIT|MISS|BYPASS|COALESCED) /.test(result);

/** The holder of one API key. It keeps every reply but for the body, and never throws. */
export class Tenant {
  readonly replies: Reply[] = [];
  readonly #url: string;
  readonly #headers: Headers;

  constructor(url: string, name: string) {
    this.#url = url;
    this.#headers = { authorization: `Bearer sk-${name}`, 'content-type': 'application/json' };
  }

  ask(question: string, headers: Headers = {}, fields: object = {}): Promise<Reply> {
    return this.post(CHAT_PATH, requestBody(question, fields), headers);
  }

  async post(path: string, body: string, headers: Headers): Promise<Reply> {
    const startedAt = performance.now();
    const reply = { result: 'no reply', id: '', bytes: 0, ms: 0 };
    try {
      const response = await request(this.#url + path, {
        method: 'POST',
        headers: { ...this.#headers, ...headers },
        body,
      });
      for await (const chunk of response.body) reply.bytes += chunk.length;
      const { 'x-cache': status, 'x-cache-reason': reason, 'x-cache-id': id } = response.headers;
      reply.result = response.statusCode === 200 ? `${status} ${reason}` : `HTTP ${response.statusCode}`;
      reply.id = String(id);
    } catch {
      // A broken connection is a result to report.
    }
    reply.ms = performance.now() - startedAt;
    this.replies.push(reply);
    return reply;
  }
}
