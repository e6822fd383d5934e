// A tenant with a light, steady load. It has a process and a mock of its own, so that only the proxy can delay it.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { startUpstream } from '../proxy/upstream.js';
import { QUESTIONS, type Question } from '../proxy/workload.js';
import { NO_STORE, QUIET_MODEL, type Reply, Tenant } from './tenant.js';

const EVERY_MS = 25;

/** `usual`: the result is the one that an idle proxy gives. */
export type QuietReply = Reply & { usual: boolean };

process.on('disconnect', () => process.exit());
process.send?.((await startUpstream()).url);
const [proxyUrl] = await once(process, 'message');
const tenant = new Tenant(proxyUrl, 'quiet');
const { stored, reworded } = QUESTIONS[0] as Question;
await tenant.ask(stored, {}, { model: QUIET_MODEL });

const requests = [
  { question: stored, expected: 'HIT exact' },
  { question: reworded, expected: 'HIT semantic' },
  { question: 'Why do leaves turn red in autumn?', expected: 'MISS cold' },
];
const started: Promise<QuietReply>[] = [];

async function ask(turn: number): Promise<QuietReply> {
  const { question, expected } = requests[turn % requests.length] as (typeof requests)[number];
  // A namespace of its own keeps a miss from sharing the call of an earlier one.
  const headers = expected.startsWith('MISS') ? { ...NO_STORE, 'x-cache-namespace': `${turn}` } : {};
  const reply = await tenant.ask(question, headers, { model: QUIET_MODEL });
  return { ...reply, usual: reply.result === expected };
}

// Each message is answered with the replies to the requests sent since the one before.
process.on('message', async () => process.send?.(await Promise.all(started.splice(0))));
process.send?.([]);
for (let turn = 0; ; turn++) {
  started.push(ask(turn));
  await sleep(EVERY_MS);
}
