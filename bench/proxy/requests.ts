import { hasSlots, type IntentRequest, labelNoise, loadIntentSets } from '../../src/evaluate/intent-sets.js';
import { Random } from '../../src/evaluate/random.js';
import { heading, note, type Report, table } from '../../src/evaluate/report/model.js';
import { rate, rateOf } from '../../src/evaluate/statistics.js';
import { ask } from './client.js';
import type { Options } from './options.js';
import { startVetocache } from './servers.js';
import { startUpstream } from './upstream.js';

const SAMPLE = 5000;
const MOST_LISTED = 30;

interface Hit {
  asked: IntentRequest;
  stored: IntentRequest;
}

const isWrong = ({ asked, stored }: Hit): boolean => asked.key !== stored.key;
const isSlotted = ({ asked, stored }: Hit): boolean => hasSlots(asked) || hasSlots(stored);

/** Real requests, one at a time and in a seeded order, so that a run can be repeated. */
export async function realRequests({ serveFlags, data }: Options): Promise<Report> {
  if (data === undefined) throw new Error('the requests suite needs --data, a folder of labelled requests');
  const sets = await loadIntentSets(data);
  const all = sets.flatMap(({ name, requests }) => requests.map((request) => ({ ...request, set: name })));
  const sample = new Random(1).shuffled(all).slice(0, SAMPLE);
  await using upstream = await startUpstream();
  await using proxy = await startVetocache(upstream, serveFlags);

  const askerOfAnswer = new Map<number, IntentRequest>();
  const outcomes = new Map<string, number>();
  const hits: Hit[] = [];
  for (const asked of sample) {
    // One set's labels say nothing of another's, so each has its own namespace.
    const { status, reason, serial } = await ask(proxy, asked.text, { 'x-cache-namespace': asked.set });
    const stored = askerOfAnswer.get(serial) ?? asked;
    askerOfAnswer.set(serial, stored);
    if (reason === 'semantic') hits.push({ asked, stored });
    if (reason === 'exact' && stored.text !== asked.text) throw new Error(`"${asked.text}" got another's answer`);
    const outcome = `${status} ${reason}`;
    outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
  }

  const noise = labelNoise(all);
  const byCount = [...outcomes].sort(([, a], [, b]) => b - a);
  const [slotted, bare] = [hits.filter(isSlotted), hits.filter((hit) => !isSlotted(hit))];
  return {
    title: `${sample.length} requests from ${sets.map(({ name }) => name).join(', ')}`,
    blocks: [
      table(
        ['Outcome', 'Requests'],
        byCount.map(([outcome, count]) => [outcome, rate(count, sample.length)]),
      ),
      heading('Semantic hits whose labels disagree'),
      table(
        ['Among', 'Disagree', 'Noise in the labels'],
        [
          ['all semantic hits', rateOf(hits, isWrong), null],
          ['those with slots', rateOf(slotted, isWrong), noise.withSlots],
          ['those without', rateOf(bare, isWrong), noise.withoutSlots],
        ],
      ),
      note('Without slots, labels that agree do not prove a hit right.'),
      table(
        ['Asked', 'Got the answer to', 'Labels'],
        hits
          .filter(isWrong)
          .slice(0, MOST_LISTED)
          .map(({ asked, stored }) => [asked.text, stored.text, `${asked.key} ≠ ${stored.key}`]),
      ),
    ],
  };
}
