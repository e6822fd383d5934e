import { RISK } from './rate.js';

/** The alternatives that are bet on: by what factor the odds of a wrong hit differ from those at the limit. */
const ODDS_FACTORS = [1.5, 2.5, 5, 15];
/** After this many samples, half of the stake that was held back has been put in. */
const STAKE_HALF_LIFE = 100;
const REVISABLE_SAMPLES = 1000;

export interface Sample {
  wrong: boolean;
  /** Nobody could tell. That counts against no namespace, and clears none either. */
  unsure?: boolean;
  /** The highest acceptable rate, as it was known before this sample. */
  readonly limit: number;
  /** The decision's, by which a verdict finds the sample after a restart. */
  readonly id?: string | undefined;
}

interface Bets {
  samples: number;
  wealth: readonly number[];
}

export interface SavedEvidence {
  claim: Evidence['claim'];
  settled: Bets;
  /** The samples from the first that awaits a verdict on. */
  revisable: Sample[];
}

const heldBack = (samples: number): number => (samples === 0 ? 1 : STAKE_HALF_LIFE / (STAKE_HALF_LIFE + samples) / 2);

/**
 * A sequential test that a rate lies above, or below, its limit. It bets on each sample; while the claim is false the
 * bets are unfair, so the chance that they ever multiply the stake by 1/RISK is at most RISK. Some of the stake is
 * put in late, so that a long run the other way cannot hide a change.
 */
export class Evidence {
  readonly claim: 'above' | 'below';
  readonly #factors: number[];
  readonly #revisable: Sample[] = [];
  #settled: Bets = { samples: 0, wealth: ODDS_FACTORS.map(() => 0) };
  #bets = this.#settled;

  constructor(claim: 'above' | 'below') {
    this.claim = claim;
    this.#factors = ODDS_FACTORS.map((factor) => (claim === 'above' ? factor : 1 / factor));
  }

  static restored({ claim, settled, revisable }: SavedEvidence): Evidence {
    const evidence = new Evidence(claim);
    evidence.#settled = settled;
    evidence.#revisable.push(...revisable);
    evidence.recount();
    return evidence;
  }

  saved(): SavedEvidence {
    const first = this.#revisable.findIndex(({ unsure }) => unsure);
    const decided = first < 0 ? this.#revisable : this.#revisable.slice(0, first);
    return {
      claim: this.claim,
      settled: decided.reduce((bets, sample) => this.#after(bets, sample), this.#settled),
      revisable: this.#revisable
        .slice(decided.length)
        .map((sample) => ({ ...sample, id: sample.unsure ? sample.id : undefined })),
    };
  }

  sampleOf(id: string): Sample | undefined {
    return this.#revisable.find((sample) => sample.id === id);
  }

  get credible(): boolean {
    const { samples, wealth } = this.#bets;
    return heldBack(samples) + wealth.reduce((sum, part) => sum + part) / wealth.length >= 1 / RISK;
  }

  add(sample: Sample): void {
    this.#bets = this.#after(this.#bets, sample);
    if (this.#revisable.push(sample) <= REVISABLE_SAMPLES) return;
    this.#settled = this.#after(this.#settled, this.#revisable.shift() as Sample);
  }

  /** Takes in a change to a recent sample, such as a person's verdict. */
  recount(): void {
    this.#bets = this.#revisable.reduce((bets, sample) => this.#after(bets, sample), this.#settled);
  }

  #after(bets: Bets, { wrong, unsure, limit }: Sample): Bets {
    if (unsure && this.claim === 'below') return bets;
    const { samples, wealth } = bets;
    const stake = heldBack(samples) - heldBack(samples + 1);
    return {
      samples: samples + 1,
      wealth: this.#factors.map(
        (factor, at) => (((wealth[at] as number) + stake) * (wrong ? factor : 1)) / (1 - limit + factor * limit),
      ),
    };
  }
}
