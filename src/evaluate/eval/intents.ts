import type { Profile } from '../../core/gate-options.js';
import type { Settings } from '../../core/options.js';
import { hasSlots, type IntentRequest, type IntentSet, labelNoise, withoutFillers } from '../intent-sets.js';
import { Lab } from '../lab.js';
import type { Progress } from '../progress.js';
import { count, type Rate, rateOf } from '../statistics.js';
import { type Replayed, replay } from '../traffic/replay.js';
import { gradeOf, type ListedHit, listHits } from '../traffic/score.js';
import { type Sent, sentOf } from '../traffic/traffic.js';

const PROFILES = ['strict', 'balanced', 'threshold'] as const;

export interface IntentRun {
  profile: Profile;
  hitsBeyondExact: number;
  /** Semantic hits whose labels disagree, where either request has slots. */
  withSlots: Rate;
  /** The same where neither has. Only a differing intent shows there, so this is a lower bound. */
  withoutSlots: Rate;
  /** `fillersOnly` marks two texts that differ in nothing but fillers, so that the labels are at fault. */
  disagreements: (ListedHit & { hasSlots: boolean; fillersOnly: boolean })[];
}

export interface IntentEvaluation {
  embedder: string;
  volatility: Settings['volatility'];
  sets: {
    name: string;
    requests: number;
    refusedAsVolatile: number;
    exactHits: number;
    labelNoise: ReturnType<typeof labelNoise>;
    runs: IntentRun[];
  }[];
}

/** All at one moment and in one scope: the most chances of a wrong hit. */
function sentFor(request: IntentRequest): Sent {
  const body = { messages: [{ role: 'user', content: request.text }] };
  return sentOf({
    tenant: 'default',
    model: '',
    body,
    seconds: 0,
    label: { key: request.key, partial: !hasSlots(request) },
  });
}

function describeRun(profile: Profile, outcomes: readonly Replayed[], exactHits: number): IntentRun {
  const semantic = outcomes.filter(({ reason }) => reason === 'semantic');
  const slotless = ({ sent, hit }: Replayed): boolean => Boolean(sent.label?.partial && hit?.source.label?.partial);
  const isWrong = (outcome: Replayed): boolean => gradeOf(outcome) === 'wrong';
  const [withSlots, withoutSlots] = [semantic.filter((outcome) => !slotless(outcome)), semantic.filter(slotless)];
  const listed = (among: Replayed[], slotted: boolean): IntentRun['disagreements'] =>
    listHits(among.filter(isWrong)).map((hit) => ({
      ...hit,
      hasSlots: slotted,
      fillersOnly: withoutFillers(hit.asked) === withoutFillers(hit.served),
    }));
  return {
    profile,
    hitsBeyondExact: count(outcomes, ({ hit }) => hit) - exactHits,
    withSlots: rateOf(withSlots, isWrong),
    withoutSlots: rateOf(withoutSlots, isWrong),
    disagreements: [...listed(withSlots, true), ...listed(withoutSlots, false)],
  };
}

/** Replays each set, in its own order, through a cache of its own. */
export async function evaluateIntents(
  settings: Settings,
  sets: readonly IntentSet[],
  progress: Progress,
): Promise<IntentEvaluation> {
  const traffic = sets.map((set) => ({ ...set, sent: set.requests.map(sentFor) }));
  const lab = await Lab.open(
    settings,
    traffic.flatMap(({ sent }) => sent.map(({ request }) => request)),
    progress,
  );
  const evaluation: IntentEvaluation = { embedder: lab.embedderName, volatility: settings.volatility, sets: [] };
  for (const { name, requests, sent } of traffic) {
    const run = (profile: Profile): Promise<Replayed[]> =>
      replay(lab, sent, `Replaying ${name}, ${profile}`, { profile });
    const exact = await run('exact');
    const exactHits = count(exact, ({ hit }) => hit);
    const runs: IntentRun[] = [];
    for (const profile of PROFILES) runs.push(describeRun(profile, await run(profile), exactHits));
    const refusedAsVolatile = count(exact, ({ reason }) => reason === 'volatile');
    evaluation.sets.push({
      name,
      requests: requests.length,
      refusedAsVolatile,
      exactHits,
      labelNoise: labelNoise(requests),
      runs,
    });
  }
  return evaluation;
}
