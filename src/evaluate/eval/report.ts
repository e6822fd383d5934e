import { percent } from '../report/format.js';
import { type Block, bars, type Cell, heading, note, type Report, table } from '../report/model.js';
import { DEEPEST_TURN, type Evaluation, type Run } from './evaluate.js';

const TERMINAL_HITS = 10;

const dollars = (cost: number | null): Cell => (cost === null ? null : `$${cost.toFixed(cost < 10 ? 4 : 2)}`);
const signed = (change: number): string => (change > 0 ? `+${change}` : String(change));

/** `baselineOf` gives the run that each is compared with: in true hits, or in all hits where nothing is labelled. */
function runTables(runs: readonly Run[], compared: string, baselineOf: (position: number) => Run): Block[] {
  if (runs.every((run) => run.falseHitsPerRequest.n === 0)) {
    const rows = runs.map(({ name, hitRate, cost }, at) => [
      name,
      hitRate,
      signed(hitRate.k - baselineOf(at).hitRate.k),
      dollars(cost),
    ]);
    return [table(['Run', 'Hit rate (unjudged)', compared, 'Cost'], rows)];
  }
  const counts = runs.map((run, at) => [
    ...[run.name, run.hitRate, run.trueHits, signed(run.trueHits - baselineOf(at).trueHits)],
    ...[run.wrongHits, run.staleHits, run.unjudgedHits, dollars(run.cost)],
  ]);
  const rates = runs.map((run) => [
    run.name,
    run.falsePositivesPerDistinctPair,
    run.falseHitsPerServedHit,
    run.falseHitsPerRequest,
  ]);
  return [
    table(['Run', 'Hit rate', 'True hits', compared, 'Wrong', 'Stale', 'Unjudged', 'Cost'], counts),
    table(['Run', 'False per distinct pair', 'False per served hit', 'False per request'], rates),
  ];
}

function runChart(title: string, runs: readonly Run[]): Block {
  return bars({
    title,
    axis: { label: 'Share of requests', percent: true },
    categories: runs.map(({ name }) => name),
    series: [
      { name: 'hits', values: runs.map(({ hitRate }) => hitRate) },
      { name: 'false hits', values: runs.map(({ falseHitsPerRequest }) => falseHitsPerRequest) },
    ],
  });
}

function replayBlocks({ profiles, ablation, controls, volatilityPolicies }: Evaluation): Block[] {
  const exact = profiles[0] as Run;
  return [
    heading('Profiles'),
    ...runTables(profiles, 'Beyond exact', () => exact),
    runChart('Hits and false hits by profile', profiles),
    heading('The gate, rule by rule'),
    note('Each run adds one rule to the run above it. The first serves the nearest entry over the floor.'),
    ...runTables(ablation, 'Gained', (at) => ablation[at - 1] ?? exact),
    runChart('Hits and false hits as rules are added', ablation),
    heading('Control: a random embedder'),
    note('The first run must gain nothing over the exact layer. The second shows the gate on random candidates.'),
    ...runTables(controls, 'Beyond exact', () => exact),
    heading('Volatility policies'),
    ...runTables(volatilityPolicies, 'Beyond deny', () => volatilityPolicies[0] as Run),
  ];
}

function pairBlocks({ pairs }: Evaluation): Block[] {
  const { vetoes, falsePositives } = pairs;
  return [
    heading(`Vetoes on ${pairs.count} ${pairs.bundled ? 'bundled, held-out ' : ''}pairs`),
    table(
      ['Veto', 'Distinct blocked', 'By it alone', 'Reuse blocked', 'Distinct served without it', 'Reuse regained'],
      vetoes.map(({ veto, distinctBlocked, blockedAlone, reuseBlocked, servedWithout }) => [
        ...[veto, distinctBlocked, blockedAlone, reuseBlocked],
        ...[servedWithout.distinct, servedWithout.reuse],
      ]),
    ),
    bars({
      title: 'What each veto blocks and costs',
      axis: { label: 'Share of pairs', percent: true },
      categories: vetoes.map(({ veto }) => veto),
      series: [
        { name: 'distinct blocked', values: vetoes.map(({ distinctBlocked }) => distinctBlocked) },
        { name: 'reuse blocked', values: vetoes.map(({ reuseBlocked }) => reuseBlocked) },
      ],
    }),
    table(
      ['Profile', "False, within a veto's reach", 'False, beyond it', 'Reuse served'],
      falsePositives.map((row) => [row.profile, row.withinReach, row.beyondReach, row.reuseServed]),
    ),
  ];
}

function consensusBlocks({ consensus: { hitRate, falseHits, scopes }, labelled }: Evaluation): Block[] {
  const title = heading('Consensus on answers');
  if (labelled === 0)
    return [title, note('To see what it would do, put the answer or label of each request in `key`.')];
  if (scopes.length === 0) return [title, note('It is off, or no scope gave many similar questions the same answer.')];
  const rows = scopes.map(({ scope, state, rule, k, n, bound, moreRequests }) => [
    ...[scope.slice(0, 8), state, rule, `${k}/${n}`, percent(bound)],
    moreRequests ?? 'errs too often',
  ]);
  return [
    title,
    note('Requests with one answer key count as having got the same answer. The tables above leave consensus out.'),
    table(['Hits by consensus', 'False, of those'], [[hitRate, falseHits]]),
    table(['Scope', 'State', 'Rule', 'Wrong in trials', 'Bound', 'Requests still needed'], rows, TERMINAL_HITS),
  ];
}

function lookupBlocks({ configured, turns, candidates, reasons }: Evaluation): Block[] {
  const names = turns.map(({ turn }) => (turn === DEEPEST_TURN ? `${turn} and later` : String(turn)));
  return [
    heading(`Lookups under ${configured.name}`),
    table(
      ['Turn', 'Hit rate', 'Semantic hits'],
      turns.map((row, at) => [names[at] ?? '', row.hitRate, row.semanticHitRate]),
    ),
    bars({
      title: 'Hits by turn depth',
      axis: { label: 'Share of requests', percent: true },
      categories: names.map((name) => `turn ${name}`),
      series: [
        { name: 'hits', values: turns.map(({ hitRate }) => hitRate) },
        { name: 'semantic hits', values: turns.map(({ semanticHitRate }) => semanticHitRate) },
      ],
    }),
    table(
      ['Reason', 'Requests'],
      Object.entries(reasons).sort((a, b) => b[1] - a[1]),
    ),
    table(
      ['Lookups with several candidates', 'Most candidates', 'Hits that were not the nearest'],
      [[candidates.several, candidates.most, candidates.servedBelowFirst]],
    ),
  ];
}

function savingsBlocks({ savings, configured }: Evaluation): Block[] {
  const { unpricedModels, byEmbedder } = savings;
  return [
    heading(`Savings under ${configured.name}`),
    table(
      ['Repeat share', 'Recall', 'Useful hits', 'Cost without a cache'],
      [[savings.repeatShare, savings.recall, savings.usefulHitRate, dollars(savings.costWithoutCache)]],
    ),
    table(
      ['At the price of', 'Net savings', 'Break-even hit rate', 'Off the bill'],
      byEmbedder.map((row) => [row.embedder, ...[row.netSavings, row.breakEvenHitRate, row.billSavings].map(percent)]),
    ),
    note(
      `Net savings = repeat share × recall × (1 − embedding cost / call cost). "Off the bill" also pays for the embeddings of misses, and prices each saved call by its tokens. Requests that name no model are priced as ${savings.defaultModel}; --prices overrides any price.`,
    ),
    ...(unpricedModels.length > 0
      ? [note(`No price is known for ${unpricedModels.join(', ')}, so costs are left out.`)]
      : []),
  ];
}

function reviewBlocks({ hitsToReview, configured }: Evaluation): Block[] {
  const rows = hitsToReview.map(({ grade, asked, served, similarity }) => [
    grade,
    asked,
    served,
    similarity.toFixed(3),
  ]);
  if (rows.length === 0) return [];
  return [
    heading(`Hits to review under ${configured.name}`),
    table(['Grade', 'Asked', 'Served the answer to', 'Similarity'], rows, TERMINAL_HITS),
  ];
}

export function evaluationReport(evaluation: Evaluation): Report {
  const { requests, labelled, source, embedder, volatility } = evaluation;
  return {
    title: 'Evaluation',
    blocks: [
      note(
        `${requests} requests from ${source}, ${labelled} with an answer key; embedder ${embedder}, volatility ${volatility}. Rates carry k/n and a 95% Wilson interval. A false hit is wrong (another question's answer) or stale (an answer that has changed since); a hit without keys is unjudged.`,
      ),
      ...[replayBlocks, pairBlocks, consensusBlocks, lookupBlocks, savingsBlocks, reviewBlocks].flatMap((blocks) =>
        blocks(evaluation),
      ),
    ],
  };
}
