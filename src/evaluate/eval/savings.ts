import { count, type Rate, rate, sum } from '../statistics.js';
import type { Replayed } from '../traffic/replay.js';
import { gradeOf } from '../traffic/score.js';
import { estimateTokens, type Sent } from '../traffic/traffic.js';
import type { Prices } from './prices.js';

export interface Savings {
  defaultModel: string;
  unpricedModels: string[];
  /** In dollars, as every cost is. */
  costWithoutCache: number | null;
  /** Labelled requests whose answer an earlier request had. */
  repeatShare: Rate;
  /** Of those, the ones rightly served. */
  recall: Rate;
  /** Hits not known to be false. Where every request is labelled, this is repeat share × recall. */
  usefulHitRate: Rate;
  byEmbedder: {
    embedder: string;
    /** Embedding cost / call cost. */
    breakEvenHitRate: number | null;
    /** Useful hit rate × (1 − embedding cost / call cost). */
    netSavings: number | null;
    /** What the bill would fall by, with every embedding that the replay made and each saved call at its own price. */
    billSavings: number | null;
  }[];
}

const total = (costs: (number | null)[]): number | null => (costs.includes(null) ? null : sum(costs as number[]));

function costOfCalls(outcomes: readonly Replayed[], prices: Prices): number | null {
  return total(outcomes.map(({ sent }) => prices.ofCall(sent.request.model, sent.usage)));
}

const embeddedTokens = (outcomes: readonly Replayed[]): number[] =>
  outcomes.flatMap(({ embedded }) => (embedded === undefined ? [] : estimateTokens(embedded)));

/** What a run spent on the model and on the embedder. */
export function costOf(outcomes: readonly Replayed[], prices: Prices, embedder: string): number | null {
  const misses = outcomes.filter(({ hit }) => !hit);
  return total([costOfCalls(misses, prices), prices.ofEmbedding(embedder, sum(embeddedTokens(outcomes)))]);
}

function repeatsIn(requests: readonly Sent[]): Rate {
  const answers = requests.flatMap(({ label, request }) =>
    label ? JSON.stringify([request.principal, label.key, label.revision]) : [],
  );
  return rate(answers.length - new Set(answers).size, answers.length);
}

export function savingsOf(outcomes: readonly Replayed[], prices: Prices, embedderInUse: string): Savings {
  const requests = outcomes.map(({ sent }) => sent);
  const useful = outcomes.filter((outcome) => ['right', 'unjudged'].includes(gradeOf(outcome) ?? ''));
  const usefulHitRate = rate(useful.length, outcomes.length);
  const repeatShare = repeatsIn(requests);
  const [costWithoutCache, saved] = [costOfCalls(outcomes, prices), costOfCalls(useful, prices)];
  const tokens = embeddedTokens(outcomes);

  const under = (embedder: string): Savings['byEmbedder'][number] => {
    const embedding = prices.ofEmbedding(embedder, sum(tokens));
    if (embedding === null || saved === null || !costWithoutCache) {
      return { embedder, breakEvenHitRate: null, netSavings: null, billSavings: null };
    }
    const ratio = embedding / Math.max(1, tokens.length) / (costWithoutCache / outcomes.length);
    const netSavings = (usefulHitRate.value ?? 0) * (1 - ratio);
    return { embedder, breakEvenHitRate: ratio, netSavings, billSavings: (saved - embedding) / costWithoutCache };
  };
  const unpriced = requests.filter(({ request, usage }) => prices.ofCall(request.model, usage) === null);
  const paid = prices.embedders.filter((embedder) => prices.ofEmbedding(embedder, 1));
  return {
    defaultModel: prices.defaultModel,
    unpricedModels: [...new Set(unpriced.map(({ request }) => request.model || prices.defaultModel))],
    costWithoutCache,
    repeatShare,
    recall: rate(
      count(useful, (outcome) => gradeOf(outcome) === 'right'),
      repeatShare.k,
    ),
    usefulHitRate,
    byEmbedder: [...new Set([embedderInUse, ...paid])].map(under),
  };
}
