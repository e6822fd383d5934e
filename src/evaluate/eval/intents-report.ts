import { type Block, bars, heading, note, type Report, table } from '../report/model.js';
import { type Rate, rate, sum } from '../statistics.js';
import type { IntentEvaluation, IntentRun } from './intents.js';

const TERMINAL_ROWS = 10;

const pooled = (rates: readonly Rate[]): Rate => rate(sum(rates.map(({ k }) => k)), sum(rates.map(({ n }) => n)));

type SetResult = IntentEvaluation['sets'][number];
type Figures = Omit<SetResult, 'runs'> & { runs: Omit<IntentRun, 'disagreements'>[] };

function together(sets: readonly SetResult[]): Figures {
  const bothKinds = (parts: SetResult['labelNoise'][]): SetResult['labelNoise'] => ({
    withSlots: pooled(parts.map(({ withSlots }) => withSlots)),
    withoutSlots: pooled(parts.map(({ withoutSlots }) => withoutSlots)),
  });
  const runs = (sets[0]?.runs ?? []).map(({ profile }) => {
    const alike = sets.flatMap((set) => set.runs.filter((run) => run.profile === profile));
    return { profile, hitsBeyondExact: sum(alike.map((run) => run.hitsBeyondExact)), ...bothKinds(alike) };
  });
  return {
    name: 'all',
    requests: sum(sets.map((set) => set.requests)),
    refusedAsVolatile: sum(sets.map((set) => set.refusedAsVolatile)),
    exactHits: sum(sets.map((set) => set.exactHits)),
    labelNoise: bothKinds(sets.map((set) => set.labelNoise)),
    runs,
  };
}

function disagreementBlocks({ sets }: IntentEvaluation, profile: string): Block[] {
  const rows = sets.flatMap(({ name, runs }) =>
    (runs.find((run) => run.profile === profile)?.disagreements ?? []).map((hit) => [
      ...[name, `${hit.asked} → ${hit.askedKey}`, `${hit.served} → ${hit.servedKey}`],
      hit.fillersOnly ? 'yes' : 'no',
    ]),
  );
  const listing = table(['Set', 'Asked', 'Served the answer to', 'Fillers only'], rows, TERMINAL_ROWS);
  return [heading(`Disagreements under ${profile}`), rows.length > 0 ? listing : note('None.')];
}

export function intentsReport(evaluation: IntentEvaluation): Report {
  const { sets, embedder, volatility } = evaluation;
  const figures: Figures[] = sets.length > 1 ? [...sets, together(sets)] : sets;
  const slotted = figures.filter(({ runs }) => runs.some(({ withSlots }) => withSlots.n > 0));
  const profileSeries = (sets[0]?.runs ?? []).map(({ profile }, at) => ({
    name: profile,
    values: slotted.map(({ runs }) => runs[at]?.withSlots ?? null),
  }));
  return {
    title: 'Replay of requests labelled by intent',
    blocks: [
      note(
        `Embedder ${embedder}, volatility ${volatility}. Two requests have the same answer when their intents and their non-empty slots agree. Noise is how often the labels disagree on texts that differ only in filler words; no cache can be expected to stay under it.`,
      ),
      table(
        ['Set', 'Requests', 'Volatile', 'Exact hits', 'Noise, with slots', 'Noise, without slots'],
        figures.map(({ name, requests, refusedAsVolatile, exactHits, labelNoise }) => [
          ...[name, requests, refusedAsVolatile, exactHits],
          ...[labelNoise.withSlots, labelNoise.withoutSlots],
        ]),
      ),
      heading('Semantic hits whose labels disagree'),
      table(
        ['Set', 'Profile', 'Hits beyond exact', 'With slots', 'Without slots (intent only)'],
        figures.flatMap(({ name, runs }) =>
          runs.map((run) => [name, run.profile, run.hitsBeyondExact, run.withSlots, run.withoutSlots]),
        ),
      ),
      bars({
        title: 'Semantic hits with slots whose labels disagree',
        axis: { label: 'Share of semantic hits', percent: true },
        categories: slotted.map(({ name }) => name),
        series: [
          ...profileSeries,
          { name: 'label noise', values: slotted.map(({ labelNoise }) => labelNoise.withSlots) },
        ],
      }),
      ...['strict', 'balanced'].flatMap((profile) => disagreementBlocks(evaluation, profile)),
    ],
  };
}
