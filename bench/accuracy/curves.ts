import { writeFileSync } from 'node:fs';
import { cacheOptions } from '../../src/core/options.js';
import { readShippedFile } from '../../src/core/shipped-data.js';
import { renderSvg } from '../../src/evaluate/report/charts.js';
import { percent } from '../../src/evaluate/report/format.js';
import { type LineChart, note, type Report, table } from '../../src/evaluate/report/model.js';
import { rateOf } from '../../src/evaluate/statistics.js';
import { embedOnce } from '../../src/evaluate/vectors.js';
import { Gate } from '../../src/gate/gate.js';
import { openVerifierModel } from '../../src/models/verifier-model.js';
import { cosine } from '../../src/search/vector.js';
import { ENGLISH_SETS, pairsOf } from './held-out.js';

const ERRORS = [0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2];
/** No threshold on the chart lies under this logit, so a pair that one order puts there needs no second. */
const LOWEST_LOGIT = -4;

/** Reuse against error as the threshold moves, for the gate and for bare similarity, on all the English sets. */
export async function plotCurves(file: string): Promise<Report> {
  const settings = cacheOptions.parse({});
  const pairs = (await Promise.all(ENGLISH_SETS.map(pairsOf))).flat();
  const texts = pairs.flatMap(({ a, b }) => [a, b]);
  const embedder = await embedOnce(settings, texts, () => {});
  const model = await openVerifierModel((name) => readShippedFile(`verifier/${name}`), 1);
  let logit: number | undefined;
  const gate = new Gate(settings, {
    async verify(question, [candidate = '']) {
      logit = await model.logitOf(question, candidate, LOWEST_LOGIT);
      return [{ passes: logit !== undefined }];
    },
  });

  const scored: Record<'vetocache' | 'similarity threshold', number>[] = [];
  for (const { a, b } of pairs) {
    logit = undefined;
    const refused = 'reason' in (await gate.choose(b, [a], ''));
    const [x, y] = embedder.embed([a, b]) as [Float32Array, Float32Array];
    scored.push({ vetocache: refused ? -Infinity : (logit ?? Infinity), 'similarity threshold': cosine(x, y) });
  }
  const series = (['vetocache', 'similarity threshold'] as const).map((name) => {
    const scoresOf = (reuse: boolean): number[] =>
      scored.flatMap((scores, at) => (pairs[at]?.reuse === reuse ? scores[name] : []));
    const wrong = Float64Array.from(scoresOf(false)).sort().reverse();
    const reuseAt = (error: number): number | null =>
      rateOf(scoresOf(true), (score) => score > (wrong[Math.floor(error * wrong.length)] as number)).value;
    return { name, points: ERRORS.map((error) => [error, reuseAt(error)] as const) };
  });
  const chart: LineChart = {
    type: 'lines',
    title: `Reuse against error, on ${pairs.length.toLocaleString('en')} held-out pairs`,
    x: { label: 'Near misses served', percent: true },
    y: { label: 'True rewordings served', percent: true },
    series,
  };
  writeFileSync(file, renderSvg([chart]));
  const rows = series.map(({ name, points }) => [name, ...points.map(([, reuse]) => percent(reuse))]);
  const blocks = [table(['Reused, at an error of', ...ERRORS.map(percent)], rows), note(`The chart is in ${file}.`)];
  return { title: chart.title, blocks };
}
