import { LRUCache } from 'lru-cache';
import type { GateOptions, Profile } from '../core/gate-options.js';
import type { VetoReason } from '../core/reasons.js';
import { read } from '../text/read.js';
import type { Reading } from '../text/term.js';
import { UserTerms } from '../text/vocabulary.js';
import { differingParts, type Finding, listDifferences, shifted } from './differences.js';
import { normalForm } from './normal-form.js';
import { respell } from './respell.js';
import type { Ablation, Choice, Difference, Explanation, Refusal, Stage } from './verdict.js';
import type { VerifiedProfile, Verifier } from './verifier.js';
import { HARD_VETOES, RULES, type RuleName } from './vetoes/index.js';
import { type Side, sidesOf, type Veto } from './vetoes/veto.js';

/** How many of one request's candidates may reach the verifier. */
const MOST_VERIFIED = 3;
/** Two texts with more characters than this between them do not fit the verifier's window, so they are not parsed. */
const LONGEST_PAIR = 1536;
const READINGS_BYTES = 16 * 1024 * 1024;
const BYTES_PER_TERM = 200;

const WHY = {
  profile: 'this profile does not read the texts',
  sameForm: 'they differ only in courtesies, closing marks, contractions or a first capital',
  sameSpelling: 'they differ only in how a number or a well-known name is written',
  tooLong: 'they are too long for the verifier',
  notEnglish: 'the verifier reads only English',
  unreadable: 'the verifier cannot read all of them: they are too long, or differ in rare characters',
  passed: 'the verifier finds that one answer serves both',
  refused: 'the verifier is not sure that one answer serves both',
  unavailable: 'the verifier failed, or did not answer in time',
};

interface Ruling {
  serve: boolean;
  stage: Stage;
  why: string;
  /** Where a refusal has none, the naming rules look for one. */
  reason?: Refusal;
  confidence?: number | undefined;
}

export const usesVerifier = (profile: Profile): profile is VerifiedProfile =>
  profile === 'strict' || profile === 'balanced';

/**
 * Decides from two texts alone whether one answer serves both, in three stages: equal normal forms are served, a hard
 * veto refuses, and the verifier decides the rest.
 */
export class Gate {
  readonly #profile: Profile;
  readonly #userTerms: UserTerms;
  readonly #verifier: Verifier | undefined;
  readonly #servesUnverified: boolean;
  readonly #hard: readonly Veto[];
  readonly #naming: readonly Veto[];
  readonly #readings = new LRUCache<string, Reading>({
    maxSize: READINGS_BYTES,
    sizeCalculation: ({ text, terms }) => 2 * text.length + BYTES_PER_TERM * (2 + terms.length),
    memoMethod: (text) => read(text, this.#userTerms.phrases),
  });

  /** Without a verifier, only equal normal forms are served. */
  constructor(
    { profile, vocabulary }: Pick<GateOptions, 'profile' | 'vocabulary'>,
    verifier?: Verifier,
    { hard = HARD_VETOES, withoutVetoes = [], withoutVerifier }: Ablation = {},
  ) {
    this.#profile = profile;
    this.#userTerms = new UserTerms(vocabulary);
    this.#verifier = withoutVerifier ? undefined : verifier;
    this.#servesUnverified = withoutVerifier === 'serve';
    const rules = Object.entries(RULES).filter(([, { reason }]) => !withoutVetoes.includes(reason));
    this.#hard = rules.filter(([name]) => hard.includes(name as RuleName)).map(([, rule]) => rule);
    this.#naming = rules.map(([, rule]) => rule).filter(({ reason }) => reason !== 'veto:unexplained');
  }

  /** Takes at least one candidate, best first. `principal` is whose share of the verifier it takes. Never throws. */
  async choose(
    question: string,
    candidates: readonly string[],
    principal: string,
    profile: Profile = this.#profile,
  ): Promise<Choice> {
    const { index, serve, stage, reason } = await this.#rule(question, candidates, principal, profile);
    if (serve) return { index, stage };
    return { reason: reason ?? this.#name(question, candidates[0] ?? '')[0]?.reason ?? 'veto:unexplained' };
  }

  /** What `choose` does with one pair, and why. */
  async explain(a: string, b: string, principal: string): Promise<Explanation> {
    const { serve, stage, why, reason, confidence } = await this.#rule(a, [b], principal, this.#profile);
    const detail = {
      stage,
      why,
      differences: this.differences(a, b, serve),
      ...(confidence !== undefined && { confidence }),
    };
    if (serve) return { serve, ...detail };
    const [named] = reason ? [] : this.#name(a, b);
    if (named) return { serve, reason: named.reason, ...detail, why: `${named.why}, and ${why}` };
    return { serve, reason: reason ?? 'veto:unexplained', ...detail };
  }

  /** The differing words of a pair whose verdict is known. It asks no model. */
  differences(a: string, b: string, served: boolean): Difference[] {
    const why = served ? 'accepted as a rewording' : 'not shown to be harmless';
    return listDifferences(a, b, served ? [] : this.#name(a, b), { harmless: served, why });
  }

  /** The reason of each rule that names a difference, hard or not, under any profile. Its time grows with the texts. */
  vetoes(a: string, b: string): VetoReason[] {
    return [...new Set(Array.from(this.#find(a, b, true), ({ reason }) => reason))];
  }

  /** A text's terms, each with its span and its role: `name`, `number`, `unit`, `literal`, `time`, `negation`, … */
  read(text: string): Reading {
    return this.#readings.memo(text);
  }

  /** Two texts with one normal form are served for each other, unless it is empty. */
  normalForm(text: string): string {
    return normalForm(this.#userTerms.unify(text));
  }

  /** Drops every text that it remembers. */
  forget(): void {
    this.#readings.clear();
  }

  /** The ruling on the candidate to serve, or else on the best one. */
  async #rule(
    question: string,
    candidates: readonly string[],
    principal: string,
    profile: Profile,
  ): Promise<Ruling & { index: number }> {
    if (!usesVerifier(profile)) {
      const index = profile === 'threshold' ? 0 : candidates.indexOf(question);
      return { index, serve: index >= 0, stage: 'profile', why: WHY.profile, reason: 'veto:unexplained' };
    }
    const unify = (text: string): string => this.#userTerms.unify(text);
    const form = this.normalForm(question);
    const twin = candidates.findIndex((text) => text === question || (form !== '' && this.normalForm(text) === form));
    if (twin >= 0) return { index: twin, serve: true, stage: 'normal form', why: WHY.sameForm };

    const rulings: Ruling[] = [];
    const open: number[] = [];
    for (const [index, text] of candidates.entries()) {
      if (open.length === MOST_VERIFIED) break;
      const refusal = this.#screen(question, text);
      if (!refusal) open.push(index);
      rulings.push(refusal ?? { serve: this.#servesUnverified, stage: 'verifier', why: WHY.refused });
    }
    const sideOf = (index: number): Side => sidesOf(this.read(candidates[index] as string), this.read(question))[0];
    const texts = open.map((index) => unify(respell(sideOf(index))));
    const respelt = texts.findIndex((text) => form !== '' && normalForm(text) === form);
    if (respelt >= 0)
      return { index: open[respelt] as number, serve: true, stage: 'normal form', why: WHY.sameSpelling };
    const scores =
      this.#verifier && open.length > 0 ? await this.#verifier.verify(unify(question), texts, principal, profile) : [];
    if (!scores)
      return { index: 0, serve: false, stage: 'verifier', why: WHY.unavailable, reason: 'verifier_unavailable' };
    for (const [at, score] of scores.entries()) {
      if (!score) continue;
      const why = score.passes ? WHY.passed : score.confidence === undefined ? WHY.unreadable : WHY.refused;
      rulings[open[at] as number] = { serve: score.passes, stage: 'verifier', why, confidence: score.confidence };
    }
    const index = Math.max(
      0,
      rulings.findIndex(({ serve }) => serve),
    );
    return { index, ...(rulings[index] as Ruling) };
  }

  /** Why a pair does not reach the verifier, if it does not. */
  #screen(a: string, b: string): Ruling | undefined {
    const unasked = (why: string): Ruling => ({ serve: false, stage: 'verifier', why });
    if (a.length + b.length > LONGEST_PAIR) return unasked(WHY.tooLong);
    const [veto] = this.#find(a, b, false);
    if (veto) {
      const reason = veto.reason === 'veto:unexplained' ? undefined : veto.reason;
      return { serve: false, stage: 'veto', why: veto.why, reason };
    }
    return this.#servesUnverified || (this.read(a).english && this.read(b).english)
      ? undefined
      : unasked(WHY.notEnglish);
  }

  /** What the rules find in a pair that is refused in any case, so that of long texts a part is enough. */
  #name(a: string, b: string): (Finding & Pick<Veto, 'reason'>)[] {
    if (a.length + b.length <= LONGEST_PAIR) return [...this.#find(a, b, true)];
    const [x, y] = differingParts(a, b);
    if (x.text.length + y.text.length > LONGEST_PAIR) return [];
    return [...this.#find(x.text, y.text, true)].map((found) => ({
      ...found,
      a: found.a && shifted(found.a, x.start),
      b: found.b && shifted(found.b, y.start),
    }));
  }

  *#find(a: string, b: string, naming: boolean): Generator<Finding & Pick<Veto, 'reason'>> {
    const [first, second] = sidesOf(this.read(a), this.read(b));
    for (const { reason, why, find } of naming ? this.#naming : this.#hard) {
      const place = { a: find(first, second, this.#userTerms), b: find(second, first, this.#userTerms) };
      if (place.a || place.b) yield { reason, why, ...place };
    }
  }
}
