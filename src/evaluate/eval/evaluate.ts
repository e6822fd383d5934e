import { hash } from 'node:crypto';
import type { ConsensusScope } from '../../core/consensus.js';
import type { Embedder, Settings } from '../../core/options.js';
import { HARD_VETOES, RULES } from '../../gate/vetoes/index.js';
import { Lab, type Setup } from '../lab.js';
import { requestsOfPairs } from '../pair-trials.js';
import type { PairSet } from '../pairs.js';
import type { Progress } from '../progress.js';
import { Random } from '../random.js';
import { count, type Rate, rate, rateOf } from '../statistics.js';
import { type Replayed, replay } from '../traffic/replay.js';
import { type ListedHit, listHits, type Score, score } from '../traffic/score.js';
import type { Traffic } from '../traffic/traffic.js';
import type { Prices } from './prices.js';
import { costOf, type Savings, savingsOf } from './savings.js';
import { studyVetoes, type VetoStudy } from './vetoes.js';

export const DEEPEST_TURN = 4;
const RANDOM_DIMENSIONS = 128;

export interface Run extends Score {
  name: string;
  /** In dollars. */
  cost: number | null;
}

export interface Evaluation {
  source: string;
  requests: number;
  labelled: number;
  embedder: string;
  volatility: Settings['volatility'];
  /** The user's own settings. Turns, candidates, reasons, savings and the listed hits are from this run. */
  configured: Run;
  /** Each run adds one rule to the run before it. */
  ablation: Run[];
  profiles: Run[];
  controls: Run[];
  volatilityPolicies: Run[];
  /** In the run with the user's settings; the others leave it out. Requests with one answer key count as answered alike. */
  consensus: { hitRate: Rate; falseHits: Rate; scopes: ConsensusScope[] };
  turns: { turn: number; hitRate: Rate; semanticHitRate: Rate }[];
  /** Of the lookups that had a candidate; and of the semantic hits, those that were not the nearest entry. */
  candidates: { several: Rate; most: number; servedBelowFirst: Rate };
  reasons: Record<string, number>;
  savings: Savings;
  pairs: VetoStudy & { count: number; bundled: boolean };
  /** The false hits, and the semantic hits that no label can judge. */
  hitsToReview: ListedHit[];
}

/** Gives equal texts equal vectors, and knows nothing else about them. */
const randomEmbedder: Embedder = {
  id: 'random',
  dimensions: RANDOM_DIMENSIONS,
  embed: (texts) =>
    texts.map((text) => {
      const random = new Random(hash('sha256', text, 'buffer').readUInt32LE(0));
      return Float32Array.from({ length: RANDOM_DIMENSIONS }, () => random.next() - 0.5);
    }),
};

function ablationLadder(profile: Settings['profile']): [string, Setup][] {
  const blocking = [...new Set(HARD_VETOES.map((name) => RULES[name].reason))];
  const withFirst = (kept: number): Setup => ({
    profile,
    ablation: { withoutVetoes: blocking.slice(kept), withoutVerifier: 'serve' },
  });
  return [
    ['no gate', withFirst(0)],
    ...blocking.map((veto, at): [string, Setup] => [`+ ${veto}`, withFirst(at + 1)]),
    ['normal form alone', { profile, ablation: { withoutVerifier: 'refuse' } }],
    [`+ verifier (${profile})`, { profile }],
  ];
}

function byTurn(outcomes: readonly Replayed[]): Evaluation['turns'] {
  const turns = Array.from({ length: DEEPEST_TURN }, (_, at) => at + 1).map((turn) => {
    const atTurn = outcomes.filter(({ sent }) => Math.min(sent.turn, DEEPEST_TURN) === turn);
    const semanticHitRate = rateOf(atTurn, ({ reason }) => reason === 'semantic');
    return { turn, hitRate: rateOf(atTurn, ({ hit }) => hit), semanticHitRate };
  });
  return turns.filter(({ hitRate }) => hitRate.n > 0);
}

function describeLookups(outcomes: readonly Replayed[]): Pick<Evaluation, 'candidates' | 'reasons' | 'hitsToReview'> {
  const withCandidates = outcomes.filter(({ nominated }) => nominated.length > 0);
  const semantic = outcomes.filter(({ reason }) => reason === 'semantic');
  const reasons: Record<string, number> = {};
  for (const { reason } of outcomes) reasons[reason] = (reasons[reason] ?? 0) + 1;
  return {
    candidates: {
      several: rateOf(withCandidates, ({ nominated }) => nominated.length > 1),
      most: withCandidates.reduce((most, { nominated }) => Math.max(most, nominated.length), 0),
      servedBelowFirst: rateOf(semantic, ({ nominated, hit }) => nominated[0] !== hit?.source),
    },
    reasons,
    hitsToReview: listHits(outcomes).filter(
      ({ grade, exact }) => grade !== 'right' && !(exact && grade === 'unjudged'),
    ),
  };
}

export interface EvaluationInput {
  traffic: Traffic;
  pairs: PairSet;
  prices: Prices;
}

export async function evaluate(settings: Settings, input: EvaluationInput, progress: Progress): Promise<Evaluation> {
  const { traffic, prices } = input;
  const { requests } = traffic;
  // The gate's rules were developed on the other half of the bundled pairs.
  const pairs = input.pairs.pairs.filter(({ part }) => !input.pairs.bundled || part === 'held-out');
  const lab = await Lab.open(
    settings,
    [...requests.map(({ request }) => request), ...requestsOfPairs(pairs)],
    progress,
  );
  const { embedderName: embedder, gatedProfile } = lab;

  const summarise = (outcomes: Replayed[]): Omit<Run, 'name'> => ({
    ...score(outcomes),
    cost: costOf(outcomes, prices, embedder),
  });
  let scopes: ConsensusScope[] = [];
  const outcomes = await replay(lab, requests, 'Replaying your settings', {
    consensus: settings.consensus,
    atEnd: async ({ inspector }) => {
      scopes = (await inspector.report()).consensus;
    },
  });
  const agreed = outcomes.filter(({ reason }) => reason === 'consensus');
  const keyOf = ({ profile = settings.profile, volatility = settings.volatility, ...rest }: Setup): string =>
    JSON.stringify([profile, volatility, rest]);
  const finished = new Map(agreed.length > 0 ? [] : [[keyOf({}), summarise(outcomes)]]);
  const runAll = async (setups: [string, Setup][]): Promise<Run[]> => {
    const runs: Run[] = [];
    for (const [name, setup] of setups) {
      const run = finished.get(keyOf(setup)) ?? summarise(await replay(lab, requests, `Replaying ${name}`, setup));
      finished.set(keyOf(setup), run);
      runs.push({ name, ...run });
    }
    return runs;
  };

  return {
    source: traffic.source,
    requests: requests.length,
    labelled: count(requests, ({ label }) => label),
    embedder,
    volatility: settings.volatility,
    configured: { name: settings.profile, ...summarise(outcomes) },
    profiles: await runAll(
      (['exact', 'threshold', 'strict', 'balanced'] as const).map((profile) => [profile, { profile }]),
    ),
    ablation: await runAll(ablationLadder(gatedProfile)),
    controls: await runAll([
      ['random, threshold', { embedder: randomEmbedder, profile: 'threshold' }],
      [`random, ${gatedProfile}, no floor`, { embedder: randomEmbedder, profile: gatedProfile, minSimilarity: -1 }],
    ]),
    volatilityPolicies: await runAll(
      (['deny', 'ttl', 'allow'] as const).map((volatility) => [volatility, { volatility }]),
    ),
    consensus: {
      hitRate: rate(agreed.length, requests.length),
      falseHits: score(agreed).falseHitsPerServedHit,
      scopes,
    },
    turns: byTurn(outcomes),
    ...describeLookups(outcomes),
    savings: savingsOf(outcomes, prices, embedder),
    pairs: { count: pairs.length, bundled: input.pairs.bundled, ...(await studyVetoes(lab, pairs)) },
  };
}
