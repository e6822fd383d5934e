import { formatCell, percent } from '../report/format.js';
import { type Block, command, note } from '../report/model.js';
import type { Sweep, SweepPoint } from './sweep.js';

/** A smaller share of the requests is no reason to change a setting. */
const NOTABLE_SHARE = 0.01;

const hitsOf = ({ hitRate }: SweepPoint): number => hitRate.value ?? 0;
const falseHitsOf = ({ falseHitsPerServedHit }: SweepPoint): number => falseHitsPerServedHit.k;

const outcomeOf = (point: SweepPoint): string =>
  `serves ${percent(hitsOf(point))} of the requests, and ${falseHitsOf(point)} of its ${point.falseHitsPerServedHit.n} judged hits were false`;

/** Another floor is advised only if it serves more without being wrong more often, or is wrong less for nothing. */
function floorAdvice(present: SweepPoint, floor: number, points: readonly SweepPoint[]): Block[] {
  if (points.some(({ hitRate, unjudgedHits }) => unjudgedHits > hitRate.k / 2)) {
    return [
      note(
        `Keep --min-similarity ${floor}: most of these hits have no label, so false ones cannot be counted. Shadow mode counts them:`,
      ),
      command('vetocache serve --mode shadow'),
    ];
  }
  const improves = (point: SweepPoint): boolean => {
    const [gain, fewerFalse] = [hitsOf(point) - hitsOf(present), falseHitsOf(present) - falseHitsOf(point)];
    return fewerFalse > 0 ? gain > -NOTABLE_SHARE : fewerFalse === 0 && gain >= NOTABLE_SHARE;
  };
  const [best] = points.filter(improves).sort((a, b) => hitsOf(b) - hitsOf(a) || b.value - a.value);
  if (!best)
    return [note(`Keep --min-similarity ${floor}, which ${outcomeOf(present)}. No other floor did clearly better.`)];
  return [
    note(
      `With the embedder that was measured here, and no other, try --min-similarity ${best.value}, which ${outcomeOf(best)}. The present ${floor} ${outcomeOf(present)}.`,
    ),
    command(`vetocache serve --profile ${present.profile} --min-similarity ${best.value}`),
  ];
}

function sizeAdvice(points: readonly SweepPoint[]): Block[] {
  const most = Math.max(...points.map(hitsOf));
  const enough = points.find((point) => most - hitsOf(point) < NOTABLE_SHARE);
  if (!enough || enough === points[0]) return [];
  return [
    note(`Keep --max-entries at ${formatCell(enough.value)} or more. A smaller cache loses hits on this traffic.`),
  ];
}

function shardAdvice(shared: SweepPoint, split: SweepPoint): Block[] {
  if (hitsOf(shared) - hitsOf(split) < NOTABLE_SHARE) return [];
  const loss = `${split.value} that share nothing serve ${percent(hitsOf(split))} instead of ${percent(hitsOf(shared))}`;
  return [note(`Give all replicas one --store, such as redis://… or postgres://…, since ${loss}.`)];
}

/** The advice is for the profile with a gate. The other is there for comparison. */
export function sweepAdvice({ floors: [gated], threshold, size, shards }: Sweep): Block[] {
  const own = (points: SweepPoint[]): SweepPoint[] => points.filter(({ profile }) => profile === gated?.profile);
  const [present, split] = [own(shards)[0], own(shards).at(-1)];
  if (!gated || !present || !split) return [];
  return [
    ...floorAdvice(present, gated.minSimilarity, own(threshold)),
    ...sizeAdvice(own(size)),
    ...shardAdvice(present, split),
  ];
}
