import { VETO_REASONS, type VetoReason } from '../../core/reasons.js';
import type { Lab } from '../lab.js';
import { questionsOf, tryPairs } from '../pair-trials.js';
import type { Pair } from '../pairs.js';
import { count, type Rate, rateOf } from '../statistics.js';

type Veto = Exclude<VetoReason, 'veto:unexplained'>;

export const VETOES = VETO_REASONS.filter((reason): reason is Veto => reason !== 'veto:unexplained');

/** The kinds of difference that some veto is meant to catch. */
const REACHABLE_FAMILY =
  /^(?:numeric|unit|identifier|code|entity|negation|antonym|polarity|prefix-opposite|qualifier|order|temporal)\b/i;

export interface VetoStudy {
  vetoes: {
    veto: Veto;
    distinctBlocked: Rate;
    /** Distinct pairs that no other veto blocks. */
    blockedAlone: number;
    reuseBlocked: Rate;
    /** Pairs that the whole gate serves only once this veto is taken out. */
    servedWithout: { distinct: number; reuse: number };
  }[];
  falsePositives: { profile: string; withinReach: Rate; beyondReach: Rate; reuseServed: Rate }[];
}

export async function studyVetoes(lab: Lab, pairs: readonly Pair[]): Promise<VetoStudy> {
  const profile = lab.gatedProfile;
  const fired = await lab.run({ profile }, async (service) => {
    return new Map(pairs.map((pair) => [pair, service.gate.vetoes(...questionsOf(service, pair))]));
  });
  const [distinct, reuse] = [pairs.filter((pair) => !pair.reuse), pairs.filter((pair) => pair.reuse)];
  // By the family too, or a veto that missed its own kind of pair would put that pair out of reach.
  const reachable = (pair: Pair): boolean =>
    REACHABLE_FAMILY.test(pair.family ?? '') || Boolean(fired.get(pair)?.length);

  const study: VetoStudy = { vetoes: [], falsePositives: [] };
  for (const each of ['threshold', 'strict', 'balanced'] as const) {
    const trials = await tryPairs(lab, pairs, { profile: each });
    const servedAmong = (keep: (pair: Pair) => boolean): Rate =>
      rateOf(
        trials.filter(({ pair }) => keep(pair)),
        ({ served }) => served,
      );
    study.falsePositives.push({
      profile: each,
      withinReach: servedAmong((pair) => !pair.reuse && reachable(pair)),
      beyondReach: servedAmong((pair) => !pair.reuse && !reachable(pair)),
      reuseServed: servedAmong((pair) => pair.reuse),
    });
  }
  for (const veto of VETOES) {
    const blocks = (pair: Pair): boolean => Boolean(fired.get(pair)?.includes(veto));
    const freed = await tryPairs(lab, pairs.filter(blocks), { profile, ablation: { withoutVetoes: [veto] } });
    const served = freed.filter((trial) => trial.served).map(({ pair }) => pair);
    study.vetoes.push({
      veto,
      distinctBlocked: rateOf(distinct, blocks),
      blockedAlone: count(distinct, (pair) => blocks(pair) && fired.get(pair)?.length === 1),
      reuseBlocked: rateOf(reuse, blocks),
      servedWithout: { distinct: count(served, (pair) => !pair.reuse), reuse: count(served, (pair) => pair.reuse) },
    });
  }
  return study;
}
