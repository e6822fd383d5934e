import type { Resolution } from '../../cache/decision.js';
import { VetocacheError } from '../../core/errors.js';
import type { Settings } from '../../core/options.js';
import { type Block, heading, note, table } from '../../evaluate/report/model.js';
import { renderTerminal } from '../../evaluate/report/terminal.js';
import { similarityFloor } from '../../models/open-embedder.js';
import { cosine } from '../../search/vector.js';
import { openService, type Service } from '../../service.js';

type Pair = readonly [stored: string, asked: string];

const REWORDINGS: readonly Pair[] = [
  ['How do I reset my password?', 'How do I reset my password?'],
  ['What is the capital of Australia?', "what's the capital of australia"],
  ['How do I delete a branch in Git?', 'How can I remove a Git branch?'],
  ['Convert 5 miles to kilometres', 'Please convert five miles to kilometers.'],
];

const NEAR_MISSES: readonly Pair[] = [
  ['How do I turn on two-factor authentication?', 'How do I turn off two-factor authentication?'],
  ['Convert 100 USD to EUR', 'Convert 100 EUR to USD'],
  ['Is ibuprofen safe to take with alcohol?', 'Is ibuprofen safe to take without alcohol?'],
  ['How much paracetamol can a 4 year old child take?', 'How much paracetamol can a 14 year old child take?'],
  ['How do I transfer money from savings to checking?', 'How do I transfer money from checking to savings?'],
];

async function ask(service: Service, principal: string, prompt: string): Promise<Resolution<undefined>> {
  const query = service.query({ principal, model: 'demo', context: null, prompt });
  const answer = Promise.resolve({ payload: JSON.stringify(`the answer to: ${prompt}`), storable: true });
  const resolution = await service.cache.resolve(query, service.answers, () => ({ live: undefined, answer }));
  if (resolution.status !== 'HIT') await resolution.answer;
  return resolution;
}

async function tryPairs(service: Service, pairs: readonly Pair[], threshold: number): Promise<Block[]> {
  const rows: string[][] = [];
  const served = { byThreshold: 0, byCache: 0 };
  for (const [stored, asked] of pairs) {
    // Each pair has a principal of its own, so that no pair can answer another.
    await ask(service, stored, stored);
    const { status, reason } = await ask(service, stored, asked);
    const [a, b] = await service.embeddings.embedBatch([stored, asked]);
    const similarity = a && b ? cosine(a, b) : 0;
    if (similarity >= threshold) served.byThreshold++;
    if (status === 'HIT') served.byCache++;
    rows.push(
      [`cached  ${stored}`, '', '', ''],
      [`asked   ${asked}`, similarity.toFixed(3), similarity >= threshold ? 'HIT' : 'MISS', `${status} ${reason}`],
    );
  }
  return [
    table(['Prompts', 'Cosine', `Threshold ${threshold}`, 'vetocache'], rows),
    note(
      `Of these ${pairs.length}, the threshold would serve ${served.byThreshold}; vetocache served ${served.byCache}.`,
    ),
  ];
}

/** Puts pairs of prompts to the cache, and sets what it did beside what cosine alone would have done. */
export async function tour(settings: Settings): Promise<string> {
  const service = await openService(settings);
  try {
    if (service.embeddings.degraded) {
      throw new VetocacheError('MODEL_UNAVAILABLE', 'the demo needs its embedder; offline, add --embedder hashed');
    }
    const threshold = similarityFloor(service.embeddings.model.id, { profile: 'threshold' });
    return renderTerminal({
      title: 'A similarity threshold against vetocache',
      blocks: [
        heading('The same question: a hit is right'),
        ...(await tryPairs(service, REWORDINGS, threshold)),
        heading('Another question: a hit is a wrong answer'),
        ...(await tryPairs(service, NEAR_MISSES, threshold)),
        note('Try your own with: vetocache explain "first prompt" "second prompt"'),
      ],
    });
  } finally {
    await service.close();
  }
}
