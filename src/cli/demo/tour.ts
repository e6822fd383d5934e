import { VetocacheError } from '../../core/errors.js';
import { type Block, heading, note, table } from '../../evaluate/report/model.js';
import { renderTerminal } from '../../evaluate/report/terminal.js';
import { type Cache, type CacheOptions, type CacheRequest, createCache } from '../../index.js';
import { earnHits } from './classifier.js';

/** The cosine at which a cache without a gate commonly serves. */
const THRESHOLD = 0.9;

type Pair = readonly [stored: string, asked: string];

const REWORDINGS: readonly Pair[] = [
  ['How do I reset my password?', 'How do I reset my password?'],
  ['What is the capital of Australia?', "what's the capital of australia"],
  ['How do I delete a branch in Git?', 'How can I remove a Git branch?'],
  ['How many kilometres are in 5 miles?', 'How many kilometers are in five miles?'],
];

const NEAR_MISSES: readonly Pair[] = [
  ['How do I turn on two-factor authentication?', 'How do I turn off two-factor authentication?'],
  ['Convert 100 USD to EUR', 'Convert 100 EUR to USD'],
  ['Is ibuprofen safe to take with alcohol?', 'Is ibuprofen safe to take without alcohol?'],
  ['How much paracetamol can a 4 year old child take?', 'How much paracetamol can a 14 year old child take?'],
  ['How do I transfer money from savings to checking?', 'How do I transfer money from checking to savings?'],
];

/** A request, and then the same again unless `reworded` says otherwise. */
interface Repeat extends Pick<CacheRequest, 'prompt' | 'context'> {
  reworded?: string;
  /** What the model answers. */
  answer?: string;
}

const AS_JSON = { prompt: 'Give the capital of Peru as JSON', context: { response_format: { type: 'json_object' } } };

const NEVER_REPLAYED: readonly [why: string, refused: Repeat, lookAlike: Repeat][] = [
  [
    'variety: wants a new answer',
    { prompt: 'Generate a strong random password' },
    { prompt: 'What makes a password strong?' },
  ],
  [
    'volatile: the answer decays',
    { prompt: "What is today's euro exchange rate?" },
    { prompt: 'How are exchange rates set?' },
  ],
  [
    'verbatim: the wording counts',
    { prompt: 'Rate the tone: please refund my order', reworded: 'Rate the tone: REFUND MY ORDER' },
    { prompt: 'How do I get a refund, please?', reworded: 'how can I get a refund' },
  ],
  [
    'temperature: over 1',
    { prompt: 'Why is the sky blue?', context: { temperature: 1.2 } },
    { prompt: 'Why is the sky blue?', context: { temperature: 0 } },
  ],
  [
    'broken JSON: a retry may mend it',
    { ...AS_JSON, answer: 'Sure! {"city": ' },
    { ...AS_JSON, answer: '{"city": "Lima"}' },
  ],
];

/** Says what became of the second request. Each repeat has a principal of its own, so that none can answer another. */
async function askTwice(cache: Cache, repeat: Repeat): Promise<string> {
  const { prompt, context, reworded = prompt, answer = 'An answer.' } = repeat;
  const principal = JSON.stringify(repeat);
  await cache.wrap({ principal, prompt, context }, () => answer);
  const { status, reason } = await cache.wrap({ principal, prompt: reworded, context }, () => answer);
  return `${status} ${reason}`;
}

async function tryPairs(cache: Cache, pairs: readonly Pair[]): Promise<Block[]> {
  const rows: string[][] = [];
  const served = { byThreshold: 0, byCache: 0 };
  for (const [stored, asked] of pairs) {
    const decision = await askTwice(cache, { prompt: stored, reworded: asked });
    const { similarity } = await cache.explain(stored, asked);
    if (similarity >= THRESHOLD) served.byThreshold++;
    if (decision.startsWith('HIT')) served.byCache++;
    // Rounded down, so that no miss seems to have reached the threshold.
    const cosine = (Math.floor(1000 * similarity + 1e-3) / 1000).toFixed(3);
    rows.push(
      [`cached  ${stored}`, '', '', ''],
      [`asked   ${asked}`, cosine, similarity >= THRESHOLD ? 'HIT' : 'MISS', decision],
    );
  }
  return [
    table(['Prompts', 'Cosine', `Threshold ${THRESHOLD}`, 'vetocache'], rows),
    note(
      `Of these ${pairs.length}, the threshold would serve ${served.byThreshold}; vetocache served ${served.byCache}.`,
    ),
  ];
}

async function tryRepeats(cache: Cache): Promise<Block> {
  const rows: string[][] = [];
  const add = async (why: string, repeat: Repeat): Promise<void> => {
    const { prompt, reworded, answer, context } = repeat;
    const detail = answer ? `, answered ${answer}` : context ? ` ${JSON.stringify(context)}` : '';
    if (reworded) rows.push([why, `${prompt} …`, '']);
    rows.push([reworded ? '' : why, reworded ? `… then: ${reworded}` : prompt + detail, await askTwice(cache, repeat)]);
  };
  for (const [why, refused, lookAlike] of NEVER_REPLAYED) {
    await add(why, refused);
    await add('  its look-alike', lookAlike);
  }
  return table(['Why not', 'Asked twice', 'The second time'], rows);
}

/** Shows what the cache serves and refuses, beside what cosine alone would have done. */
export async function tour(options: CacheOptions): Promise<string> {
  const cache = await createCache(options);
  try {
    if (cache.stats().health.status !== 'ok') {
      throw new VetocacheError('MODEL_UNAVAILABLE', 'the demo needs its embedder; offline, add --embedder hashed');
    }
    return renderTerminal({
      title: 'A similarity threshold against vetocache',
      blocks: [
        heading('The same question: a hit is right'),
        ...(await tryPairs(cache, REWORDINGS)),
        heading('Another question: a hit is a wrong answer'),
        ...(await tryPairs(cache, NEAR_MISSES)),
        heading('Never replayed, beside look-alikes that are'),
        await tryRepeats(cache),
        heading('A classifier earns its hits'),
        ...(await earnHits(cache)),
        note('Try your own with: vetocache explain "first prompt" "second prompt"'),
      ],
    });
  } finally {
    await cache.close();
  }
}
