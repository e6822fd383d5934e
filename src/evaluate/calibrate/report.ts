import { shellWord } from '../report/format.js';
import { type Block, type Cell, command, heading, lines, note, type Report, table } from '../report/model.js';
import { ADVERSARIAL_OVERLAP, type Calibration } from './calibrate.js';
import type { OperatingPoint } from './operating-point.js';
import type { Recommendation } from './recommend.js';

const POINT_COLUMNS = ['Threshold', 'Hit rate', 'Beyond exact', 'False per distinct pair', 'False per semantic hit'];

const pointCells = (point: OperatingPoint): Cell[] => [
  point.minSimilarity === null ? 'off' : point.minSimilarity.toFixed(3),
  point.hitRate,
  point.hitsBeyondExact,
  point.falsePositivesPerDistinctPair,
  point.falseHitsPerSemanticHit,
];

function pointTable(points: readonly OperatingPoint[]): Block {
  const rows = points.map((point) => [point.profile, ...pointCells(point)]);
  return table(['Profile', ...POINT_COLUMNS], rows);
}

function similarityBlocks({ pairs, auc, distribution }: Calibration): Block[] {
  const labels = ['reuse', 'distinct'] as const;
  return [
    heading('Similarity alone'),
    table(
      ['Reuse pairs against', 'Pairs', 'AUC'],
      [
        ['all distinct pairs', pairs.distinct, auc.overall],
        ['adversarial pairs', pairs.adversarial, auc.adversarial],
      ],
    ),
    note(
      `Adversarial pairs are distinct, yet share at least ${100 * ADVERSARIAL_OVERLAP}% of their words. An AUC of 0.5 is chance; under that, wrong answers score higher than right ones.`,
    ),
    lines({
      title: 'Similarity by label',
      x: { label: 'Cosine similarity' },
      y: { label: 'Share of pairs', percent: true },
      series: labels.map((name) => ({ name, points: distribution.map((bin) => [bin.similarity, bin[name]]) })),
    }),
  ];
}

function curveChart({ curves, current }: Calibration, title: string, field: 'hitRate' | 'falsePositiveRate'): Block {
  return lines({
    title,
    x: { label: 'Threshold' },
    y: { label: 'Served', percent: true },
    series: current.map(({ profile }) => ({
      name: profile,
      points: curves.filter((point) => point.profile === profile).map((point) => [point.minSimilarity, point[field]]),
    })),
  });
}

function nextSteps({ verdict, maxFalseHitRate }: Recommendation, config: string | null): Block[] {
  if (config) return [command(`vetocache serve --config ${shellWord(config)}`)];
  if (verdict === 'leave-off')
    return [command('vetocache serve --profile exact'), note('No configuration was written.')];
  return [
    note(
      'No configuration was written. Collect more pairs in shadow mode, give verdicts on its hits and refusals on the dashboard, and calibrate again:',
    ),
    command('vetocache serve --mode shadow --admin-token "$VETOCACHE_ADMIN_TOKEN"'),
    command(
      'curl -H "Authorization: Bearer $VETOCACHE_ADMIN_TOKEN" http://127.0.0.1:8080/admin/pairs > more-pairs.jsonl',
    ),
    command(`vetocache calibrate --pairs more-pairs.jsonl --max-false-hit-rate ${maxFalseHitRate}`),
  ];
}

function adviceBlocks({ recommendation }: Calibration, config: string | null): Block[] {
  if (!recommendation)
    return [
      note(
        'Run this again with a target, such as --max-false-hit-rate 1%, to have settings chosen and written for serve.',
      ),
    ];
  const { message, heldBack } = recommendation;
  return [note(message), ...nextSteps(recommendation, config), ...(heldBack ? [pointTable([heldBack])] : [])];
}

/** `config` is the file that the recommendation was written to. */
export function calibrationReport(calibration: Calibration, config: string | null): Report {
  const { pairs, embedder, current, best } = calibration;
  const origin = pairs.bundled ? 'bundled, model-labelled pairs' : 'pairs';
  const repeats = pairs.repeats > 0 ? ` Rows that repeat a pair were left out: ${pairs.repeats}.` : '';
  return {
    title: 'Calibration',
    blocks: [
      heading('What to do'),
      ...adviceBlocks(calibration, config),
      heading('The pairs'),
      note(
        `${pairs.reuse + pairs.distinct} ${origin} (${pairs.reuse} reuse, ${pairs.distinct} distinct), embedder ${embedder}.${repeats} Thresholds are chosen on one half; every rate is from the other ${pairs.heldBack} pairs, with k/n and a 95% Wilson interval. Hit rate is the share of reuse pairs served.`,
      ),
      ...similarityBlocks(calibration),
      heading('Present settings'),
      pointTable(current),
      heading('Best threshold when one wrong answer costs λ calls'),
      table(
        ['Profile', 'λ', ...POINT_COLUMNS],
        best.map((point) => [point.profile, point.lambda === 'infinity' ? '∞' : point.lambda, ...pointCells(point)]),
      ),
      curveChart(calibration, 'Reuse pairs served', 'hitRate'),
      curveChart(calibration, 'Distinct pairs served', 'falsePositiveRate'),
    ],
  };
}
