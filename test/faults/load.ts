import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../stores/support/programs.js';
import { APIS, ask } from '../support/apis.js';
import { mockUpstream } from '../support/proxy.js';

const TENANTS = ['sk-acme', 'sk-globex', 'sk-initech'];
const CLIENTS = 6;
const REPEATED_QUESTIONS = 4;

const numberIn = (prompt: string) => /\d+/.exec(prompt)?.[0];
export const promptFor = (n: number) => `What is the square root of ${n}?`;

/** An upstream whose every answer names the tenant and the question, so that a wrong one cannot pass. */
export async function tellingUpstream(extra = (_call) => ({})) {
  const upstream = await mockUpstream();
  upstream.respond = (call) => {
    const key = call.headers['x-api-key'] ?? call.headers.authorization.slice('Bearer '.length);
    return { text: `${key} asked about ${numberIn(call.prompt)}.`, ...extra(call) };
  };
  return upstream;
}

/**
 * Clients that ask without a pause: three tenants, three APIs, streamed and not; repeats, rewordings and new
 * questions that differ from the others by one number.
 */
export function startLoad(urls: () => string[], firstNewQuestion = 1000) {
  const outcomes: string[] = [];
  const wrong: unknown[] = [];
  const failures: unknown[] = [];
  let [serial, seed, running] = [firstNewQuestion, 1, true];
  const pick = <Item>(items: Item[]) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return items[seed % items.length];
  };

  async function askOne() {
    const n = pick([true, true, false]) ? pick([...Array(REPEATED_QUESTIONS).keys()]) : serial++;
    const prompt = pick([promptFor(n), promptFor(n).toLowerCase()]);
    const [key, api, stream] = [pick(TENANTS), pick(APIS), pick([true, false])];
    const reply = await ask(pick(urls()), api, prompt, { key, stream });
    if (reply.status !== 200 || reply.broken) throw new Error(`${reply.status} ${reply.body}`);
    if (reply.text !== `${key} asked about ${n}.`) wrong.push({ key, prompt, text: reply.text, by: reply.outcome });
    outcomes.push(reply.outcome);
  }

  const clients = Array.from({ length: CLIENTS }, async () => {
    while (running) {
      await askOne().catch((error) => {
        failures.push(error);
        return sleep(10);
      });
    }
  });
  const halt = async () => {
    running = false;
    await Promise.all(clients);
  };
  onTestFinished(halt);
  return {
    outcomes,
    /** Waits until `count` more requests have had this outcome. */
    async sees(outcome: string, count = 1) {
      const from = outcomes.length;
      const seen = () => outcomes.slice(from).filter((one) => one.startsWith(outcome)).length;
      await eventually(() => expect(seen(), outcome).toBeGreaterThanOrEqual(count));
    },
    /** Checks every answer. Returns the requests that got none. */
    async stop() {
      await halt();
      expect(wrong).toEqual([]);
      return failures;
    },
  };
}
