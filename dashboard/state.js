/** @import { DecisionList } from '../src/audit/decisions.js' */
/** @import { FoundEntries } from '../src/proxy/admin/entry-search.js' */
/** @import { BlockedList, Overview } from '../src/proxy/admin/routes.js' */
import { AdminError, admin } from './api.js';

export const MOST_DECISIONS = 30;
const REFRESH_EVERY_MS = 2000;
/** A frozen proxy refuses nothing, so only its silence shows it. */
const SILENT_AFTER_MS = 4000;
/** A list that reads the whole store is asked for so seldom that it takes a small share of the proxy's time. */
const REST_PER_WORK = 10;

/**
 * One admin route, followed for as long as the page is open.
 * @template Value
 */
class Source {
  /** The last reply to the present path. @type {Value | undefined} */
  value;
  /** Why that reply may be out of date. @type {string | undefined} */
  problem;
  heardAt = 0;
  #path;
  #costly;
  #lastPath = '';
  #turn = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {() => string} path */
  constructor(path, { costly = false } = {}) {
    this.#path = path;
    this.#costly = costly;
  }

  /** Never throws. A reply that a later call has overtaken is dropped, so the page never steps back in time. */
  async refresh() {
    clearTimeout(this.#timer);
    if (state.locked || document.hidden) return;
    const [turn, path, startedAt] = [++this.#turn, this.#path(), Date.now()];
    if (path !== this.#lastPath) [this.value, this.problem, this.#lastPath] = [undefined, undefined, path];
    if (!this.#costly) this.#timer = setTimeout(() => this.#fail('The proxy is not answering.'), SILENT_AFTER_MS);
    const [reply] = await Promise.allSettled([admin(path)]);
    if (turn !== this.#turn) return;
    clearTimeout(this.#timer);
    const rest = this.#costly ? REST_PER_WORK * (Date.now() - startedAt) : 0;
    this.#timer = setTimeout(() => this.refresh(), Math.max(REFRESH_EVERY_MS, rest));
    if (reply.status === 'fulfilled') return this.#take(reply.value);
    if (reply.reason instanceof AdminError && reply.reason.status === 401) state.locked = true;
    this.#fail(reply.reason.message);
  }

  /** @param {Value} value */
  #take(value) {
    const isBack = this.problem !== undefined && Object.is(this, state.report);
    [this.value, this.problem, this.heardAt] = [value, undefined, Date.now()];
    if (isBack) for (const list of [state.decisions, state.entries, state.blocked]) list.refresh();
    changed();
  }

  /** @param {string} problem */
  #fail(problem) {
    this.problem = problem;
    changed();
  }
}

/** What the operator has chosen to look at. */
export const choices = { span: 0, view: 'all', words: '' };

/** The queue for review is served oldest first, so that what comes in pushes out nothing that is being read. */
const decisionsPath = () =>
  `decisions?show=${choices.view}&limit=${MOST_DECISIONS}&order=${choices.view === 'unsure' ? 'oldest' : 'newest'}`;

/** All that the page knows of the proxy. The page is drawn from this and the choices; an action only refreshes it. */
export const state = {
  /** Whether the proxy has refused the token. */
  locked: false,
  /** @type {Source<Overview>} */
  report: new Source(() => 'report'),
  /** @type {Source<DecisionList>} */
  decisions: new Source(decisionsPath),
  /** @type {Source<FoundEntries>} */
  entries: new Source(() => `entries?${new URLSearchParams({ q: choices.words })}`, { costly: true }),
  /** @type {Source<BlockedList>} */
  blocked: new Source(() => 'blocked', { costly: true }),
};

const changes = new EventTarget();

export const changed = () => void changes.dispatchEvent(new Event('change'));

/** @param {() => void} listener */
export const onChange = (listener) => changes.addEventListener('change', listener);

/**
 * Asks for everything again.
 * @param {{ refresh(): Promise<void> }} [awaited] The one source to wait for.
 */
export function refreshAll(awaited = state.report) {
  const { report, decisions, entries, blocked } = state;
  for (const source of [report, decisions, entries, blocked]) if (source !== awaited) source.refresh();
  return awaited.refresh();
}
