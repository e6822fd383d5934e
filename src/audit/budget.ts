import { LRUCache } from 'lru-cache';
import type { Agreement } from '../core/audit-options.js';
import { DAY_MS, recordKey } from '../entries/records.js';
import { addUp } from './add-up.js';
import { Evidence, type Sample, type SavedEvidence } from './evidence.js';
import type { AuditParts } from './parts.js';
import { type Agreements, measuredRate, noAgreements } from './rate.js';

/** Callers choose namespaces, so only the most recently measured are followed. */
const MOST_NAMESPACES = 256;
const FALLBACK_LIFETIME_MS = 30 * DAY_MS;
/** The noise floor starts from this many imagined agreements, so that a few odd repeats excuse little. */
const NOISE_PRIOR = 20;

/** What comparisons have found, by the kind of hit. */
export interface Findings {
  semantic: Agreements;
  exact: Agreements;
}

export const noFindings = (): Findings => ({ semantic: noAgreements(), exact: noAgreements() });

interface Standing extends Findings {
  evidence: Evidence;
  /** What earlier processes had found when this one took their evidence on. */
  earlier: Findings;
}

export interface SavedStanding {
  namespace: string;
  budget: number;
  findings: Findings;
  evidence: SavedEvidence;
}

/** Corrects a comparison that has been counted. */
type Recount = (corrected: Agreement) => Promise<void>;

const findingsOf = ({ semantic, exact, earlier }: Standing): Findings => addUp({ semantic, exact }, earlier);

const findingOf = (agreement: Agreement): Omit<Sample, 'limit'> => ({
  wrong: agreement === 'different',
  unsure: agreement === 'unsure',
});

const percent = (share: number): string => `${Number((100 * share).toPrecision(2))}%`;

/**
 * Follows each namespace's false hits. Every process tests its own samples; a fallback is a record in the store, so
 * it binds all of them, outlasts a restart, and ends when any of them has seen enough.
 */
export class ErrorBudget {
  readonly total = noFindings();
  trips = 0;
  readonly #parts: AuditParts;
  readonly #budget: number | undefined;
  readonly #standings = new LRUCache<string, Standing>({
    max: MOST_NAMESPACES,
    memoMethod: () => ({ ...noFindings(), evidence: new Evidence('above'), earlier: noFindings() }),
  });
  readonly #changing = new Set<string>();
  readonly #unsaved = new WeakSet<Standing>();

  constructor(parts: AuditParts) {
    this.#parts = parts;
    this.#budget = parts.settings.audit.errorBudget;
  }

  exceeded(namespace: string): boolean {
    return this.#budget !== undefined && this.#parts.entries.records.has(this.#keyOf(namespace));
  }

  namespaces(): [string, Findings][] {
    return [...this.#standings].map(([namespace, { semantic, exact }]) => [namespace, { semantic, exact }]);
  }

  countRepeat(namespace: string, agreement: Agreement): void {
    this.total.exact[agreement]++;
    this.#changed(namespace).exact[agreement]++;
  }

  /** Counts a compared semantic hit, in the total only if it was `served`. Returns the means to correct it. */
  count(namespace: string, agreement: Agreement, served: boolean, id?: string): Recount {
    const standing = this.#changed(namespace);
    for (const tally of this.#tallies(standing, served)) tally[agreement]++;
    const sample: Sample = { ...findingOf(agreement), limit: this.#limit(standing), id };
    this.#evidence(namespace, standing).add(sample);
    return this.#recount(namespace, agreement, served, sample);
  }

  /** The same means, for an unsure hit that an earlier process counted. The report adds up both processes' tallies. */
  reopen(namespace: string, id: string, served: boolean): Recount {
    return this.#recount(namespace, 'unsure', served, this.#standings.get(namespace)?.evidence.sampleOf(id));
  }

  /** Hands `write` each standing that has changed since it last said that it had written it. */
  async save(write: (standing: SavedStanding) => Promise<boolean>): Promise<void> {
    const budget = this.#budget;
    if (budget === undefined) return;
    const changed = [...this.#standings].filter(([, standing]) => this.#unsaved.delete(standing));
    const writing = changed.map(async ([namespace, standing]) => {
      const saved = { namespace, budget, findings: findingsOf(standing), evidence: standing.evidence.saved() };
      if (!(await write(saved))) this.#unsaved.add(standing);
    });
    await Promise.all(writing);
  }

  /** Evidence that was gathered against another budget says nothing about this one. */
  restore({ namespace, budget, findings, evidence }: SavedStanding): void {
    if (budget !== this.#budget) return;
    Object.assign(this.#standings.memo(namespace), { earlier: findings, evidence: Evidence.restored(evidence) });
  }

  /** Starts or ends the namespace's fallback, if the evidence calls for it. Never throws. */
  async enforce(namespace: string): Promise<void> {
    const standing = this.#standings.get(namespace);
    if (!standing || this.#budget === undefined || this.#changing.has(namespace)) return;
    const { credible, claim } = this.#evidence(namespace, standing);
    if (!credible) return;
    this.#changing.add(namespace);
    // If the store fails, the evidence stands and the next sample tries again.
    await (claim === 'above' ? this.#fallBack(namespace, standing, this.#budget) : this.resume(namespace)).catch(
      () => {},
    );
    this.#changing.delete(namespace);
  }

  /** Ends a fallback, and says whether there was one. Throws `STORE_UNAVAILABLE`. */
  async resume(namespace: string): Promise<boolean> {
    if (this.#budget === undefined || !(await this.#parts.entries.records.delete(this.#keyOf(namespace)))) return false;
    this.#restart(namespace, 'above');
    this.#parts.notify(`the namespace ${JSON.stringify(namespace)} serves semantic hits again`);
    return true;
  }

  async #fallBack(namespace: string, standing: Standing, budget: number): Promise<void> {
    const { entries, notify } = this.#parts;
    const { k, n } = measuredRate(findingsOf(standing).semantic);
    if (
      !(await entries.records.put(
        this.#keyOf(namespace),
        { fallback: namespace },
        { lifetimeMs: FALLBACK_LIFETIME_MS },
      ))
    )
      return;
    this.#restart(namespace, 'below');
    this.trips++;
    notify(
      `the namespace ${JSON.stringify(namespace)} is over its error budget of ${percent(budget)} (${k} of ${n} compared ` +
        'semantic hits were wrong); it serves exact repeats only, until it measures below the budget again',
    );
  }

  /** The budget is part of the key, so a new budget starts afresh. */
  #keyOf(namespace: string): string {
    return recordKey('fallback', namespace, this.#budget ?? '');
  }

  /** A model that disagrees with itself does so on semantic hits too, and falling back would not cure that. */
  #limit(standing: Standing): number {
    const { same, different, unsure } = findingsOf(standing).exact;
    const noise = different / (same + different + unsure + NOISE_PRIOR);
    return noise + (1 - noise) * (this.#budget ?? 1);
  }

  /** Another process may have started or ended the fallback. */
  #evidence(namespace: string, standing: Standing): Evidence {
    const claim = this.exceeded(namespace) ? 'below' : 'above';
    if (standing.evidence.claim !== claim) standing.evidence = new Evidence(claim);
    return standing.evidence;
  }

  #restart(namespace: string, claim: Evidence['claim']): void {
    this.#changed(namespace).evidence = new Evidence(claim);
  }

  #changed(namespace: string): Standing {
    const standing = this.#standings.memo(namespace);
    this.#unsaved.add(standing);
    return standing;
  }

  #tallies(standing: Standing, served: boolean): Agreements[] {
    return served ? [this.total.semantic, standing.semantic] : [standing.semantic];
  }

  #recount(namespace: string, found: Agreement, served: boolean, sample: Sample | undefined): Recount {
    let counted = found;
    return (corrected) => {
      const standing = this.#changed(namespace);
      for (const tally of this.#tallies(standing, served)) {
        tally[counted]--;
        tally[corrected]++;
      }
      counted = corrected;
      if (sample) Object.assign(sample, findingOf(corrected));
      standing.evidence.recount();
      return this.enforce(namespace);
    };
  }
}
