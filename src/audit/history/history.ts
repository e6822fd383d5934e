import type { SavedStanding } from '../budget.js';
import type { Journal } from '../journal.js';
import type { Snapshot } from '../report.js';
import { SavedFigures } from './figures.js';
import { SavedReviews } from './reviews.js';
import { Shelf } from './shelf.js';

/** As much as a crash can lose. */
const SAVE_EVERY_MS = 3000;

const ignore = (): void => {};

/**
 * What the audit keeps in the store for 30 days: the report's counts, the budget's evidence and the rows that await
 * review. It saves on a timer, so it costs a request nothing. Nothing here throws: the next turn tries again.
 */
export class History {
  readonly #journal: Journal;
  readonly #figures: SavedFigures;
  readonly #reviews: SavedReviews;
  readonly #standings: Shelf<SavedStanding>;
  readonly #saving = setInterval(
    () => this.#waiting === 0 && this.#inTurn(() => this.#save(false)),
    SAVE_EVERY_MS,
  ).unref();
  #queue: Promise<void> = Promise.resolve();
  #waiting = 0;
  #restored = false;

  private constructor(journal: Journal) {
    this.#journal = journal;
    this.#figures = new SavedFigures(journal);
    this.#reviews = new SavedReviews(journal);
    this.#standings = new Shelf(journal.parts.entries, 'evidence');
  }

  /** Nothing, for a store that ends with the process. */
  static async open(journal: Journal): Promise<History | undefined> {
    if (!journal.parts.entries.shared) return undefined;
    const history = new History(journal);
    await history.#inTurn(() => history.#restore());
    return history;
  }

  /** The figures of the processes that are not among `running`: those that have ended, or did not answer. */
  async besides(running: readonly Snapshot[]): Promise<Snapshot[]> {
    return (await this.#figures.read()).filter((saved) => !running.some(({ id }) => id === saved.id));
  }

  /** Comes before the log is read, so that only a process that somebody asks has to search for them. */
  takeOverReviews(): Promise<void> {
    if (this.#journal.background.stopped) return Promise.resolve();
    return this.#inTurn(() => this.#reviews.takeOver());
  }

  close(): Promise<void> {
    clearInterval(this.#saving);
    return this.#inTurn(() => this.#save(true).finally(() => this.#reviews.release()));
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    this.#waiting++;
    this.#queue = this.#queue
      .then(() => (this.#journal.parts.entries.available ? work() : undefined))
      // The store's breaker gives its own notice.
      .catch(ignore)
      .finally(() => this.#waiting--);
    return this.#queue;
  }

  async #restore(): Promise<void> {
    for (const { value } of await this.#standings.all()) this.#journal.budget.restore(value);
    this.#restored = true;
    await this.#figures.merge();
  }

  async #save(ended: boolean): Promise<void> {
    const { budget, parts } = this.#journal;
    if (!this.#restored) await this.#restore();
    await this.#figures.save(ended);
    // Each process tests its own samples, and a new one goes on from whichever saved last.
    await budget.save(async (standing) => {
      const name = JSON.stringify([standing.namespace, standing.budget]);
      return (await this.#standings.put(name, standing, await parts.entries.beginWrite())) !== undefined;
    });
    await this.#reviews.save();
  }
}
