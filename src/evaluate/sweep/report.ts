import { type Axis, type Block, heading, type LineChart, lines, note, type Report, table } from '../report/model.js';
import { sweepAdvice } from './advice.js';
import type { Sweep, SweepPoint } from './sweep.js';

function sweepBlocks(title: string, axis: Axis, points: readonly SweepPoint[]): Block[] {
  const profiles = [...new Set(points.map(({ profile }) => profile))];
  const seriesOf = (field: 'hitRate' | 'falseHitsPerRequest', name: string): LineChart['series'] =>
    profiles.map((profile) => ({
      name: `${profile}: ${name}`,
      points: points.filter((point) => point.profile === profile).map((point) => [point.value, point[field].value]),
    }));
  return [
    heading(title),
    table(
      ['Profile', axis.label, 'Hit rate', 'True hits', 'False per served hit', 'False per request'],
      points.map((point) => [
        ...[point.profile, point.value, point.hitRate, point.trueHits],
        ...[point.falseHitsPerServedHit, point.falseHitsPerRequest],
      ]),
    ),
    lines({
      title: `Hits and false hits by ${title.toLowerCase()}`,
      x: axis,
      y: { label: 'Share of requests', percent: true },
      series: [...seriesOf('hitRate', 'hits'), ...seriesOf('falseHitsPerRequest', 'false hits')],
    }),
  ];
}

export function sweepReport(sweep: Sweep): Report {
  const { source, requests, embedder, volatility, floors, threshold, size, shards } = sweep;
  const each = floors.map(({ profile, minSimilarity }) => `${profile} at ${minSimilarity}`);
  const floorsNote = note(`Each profile runs at its own similarity floor: ${each.join(', ')}.`);
  return {
    title: 'Sweep',
    blocks: [
      heading('What to do'),
      ...sweepAdvice(sweep),
      heading('The traffic'),
      note(
        `${requests} requests from ${source}; embedder ${embedder}, volatility ${volatility}. The profile threshold has no gate, and serves by similarity alone. Rates carry k/n and a 95% Wilson interval.`,
      ),
      ...sweepBlocks('Similarity threshold', { label: 'Threshold' }, threshold),
      ...sweepBlocks('Cache size', { label: 'Entries', log: true }, size),
      floorsNote,
      ...sweepBlocks('Unshared shards', { label: 'Shards' }, shards),
      floorsNote,
      note('Requests are dealt to the shards in turn. Instances that share a store behave as one shard.'),
    ],
  };
}
