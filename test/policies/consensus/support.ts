import { vi } from 'vitest';
import { Random } from '../../../src/evaluate/random.js';
import { testCache } from '../../audit/support.js';

export const TOPICS = ['billing', 'delivery', 'account', 'returns'];
const FILLERS = 'late odd small large again still really badly today there mine ours'.split(' ');

/** Sees a ticket's topic, and overlooks every other word. */
export const embedder = {
  id: 'topics',
  dimensions: 12,
  embed: (texts) =>
    texts.map((text) => {
      const random = new Random([...text].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 2 ** 31, 1));
      return Array.from({ length: 12 }, (_, at) => (text.includes(TOPICS[at] ?? '\0') ? 1 : 0.2 * random.next()));
    }),
};

export const SYSTEM = 'Classify the ticket as billing, delivery, account or returns. Reply with the label alone.';
export const LOOSE = { consensus: { errorBudget: 0.05 } };

let serial = 100_000;

/** An endless supply of different tickets, whose spot checks are seeded too. */
export function tickets(seed = 1) {
  const random = new Random(seed);
  vi.spyOn(Math, 'random').mockImplementation(() => random.next());
  return (topic = random.pick(TOPICS)) => ({
    topic,
    text: `Ticket ${serial++}: ${topic} ${random.pick(FILLERS)} ${random.pick(FILLERS)}`,
    chance: random.next(),
  });
}

export async function classifier(options = {}) {
  const { cache, ask } = await testCache({ embedder, ...options });
  const next = tickets();
  const send = async (text, answer, request = {}) => {
    const result = await ask(text, () => answer, { system: SYSTEM, ...request });
    return { ...result, text, answer, wrong: JSON.stringify(result.value) !== JSON.stringify(answer) };
  };
  /** `label` gives a ticket's answer, or its text and answer. */
  const run = async (count, label = ({ topic }) => topic, request = {}) => {
    const results = [];
    while (results.length < count) {
      const ticket = next();
      const labelled = label(ticket);
      results.push(await send(...(Array.isArray(labelled) ? labelled : [ticket.text, labelled]), request));
    }
    return results;
  };
  return { cache, next, send, run, scope: async () => (await cache.report()).consensus[0] };
}

export const served = (results) => results.filter(({ reason }) => reason === 'consensus');
export const wrong = (results) => results.filter((result) => result.wrong);
