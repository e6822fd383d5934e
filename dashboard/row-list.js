import { byId, empty } from './dom.js';
import { changed } from './state.js';

/** A finger does not hover, so a touch counts as reading for this long. */
const TOUCH_HOLDS_MS = 5000;

/**
 * @template Item
 * @typedef {object} Contents
 * @property {Item[] | undefined} items As the proxy lists them. Missing until it has answered.
 * @property {string | undefined} problem
 * @property {string} none What to say if there is no item.
 * @property {boolean} whole Whether an item that is not listed has gone, and was not just pushed out by newer ones.
 * @property {boolean} [newestFirst] Whether new items must wait while the list is in use, instead of joining its end.
 */

/**
 * Rows that follow the proxy, yet keep their places while somebody uses them, so that a click lands on the row that
 * it was meant for. The list takes one Tab, and the arrow keys move within it.
 * @template Item
 */
export class RowList {
  #box;
  #keyOf;
  #draw;
  /** @type {Map<string, { item: Item, row: HTMLElement, html: string }>} */
  #rows = new Map();
  #hovered = false;
  #touchedAt = Number.NEGATIVE_INFINITY;
  #released = false;

  /** @param {string} id @param {(item: Item) => string} keyOf @param {(item: Item) => HTMLElement} draw */
  constructor(id, keyOf, draw) {
    const box = byId(id);
    this.#box = box;
    this.#keyOf = keyOf;
    this.#draw = draw;
    box.addEventListener('pointermove', ({ pointerType }) => {
      this.#hovered = pointerType === 'mouse';
    });
    box.addEventListener('pointerleave', () => {
      this.#hovered = false;
    });
    box.addEventListener('touchstart', () => this.#touch(), { passive: true });
    box.addEventListener('focusin', () => this.#offerTabStop());
    box.addEventListener('keydown', (event) => this.#step(event));
  }

  /** Lets the next drawing start afresh, from the top. */
  release() {
    this.#released = true;
    changed();
  }

  /** For a row that is known to have gone. @param {Item} item */
  forget(item) {
    this.#rows.delete(this.#keyOf(item));
  }

  /** Hands the keyboard's focus to the next row, if the item's row has it. @param {Item} item */
  movePast(item) {
    const [rows, row] = [this.#elements(), this.#rows.get(this.#keyOf(item))?.row];
    if (row?.matches(':focus-visible, :has(:focus-visible)')) rows[rows.indexOf(row) + 1]?.focus();
  }

  /**
   * Returns whether newer items are being held back.
   * @param {Contents<Item>} contents
   */
  show({ items, problem, none, whole, newestFirst = false }) {
    const listed = new Map(items?.map((item) => [this.#keyOf(item), item]));
    const staying = [...this.#rows].filter(([key]) => listed.has(key) || (items && !whole));
    const held = this.#inUse() && staying.length > 0;
    const shown = held ? new Map(staying.map(([key, { item }]) => [key, listed.get(key) ?? item])) : listed;
    if (held && !newestFirst) for (const [key, item] of listed) if (shown.size < listed.size) shown.set(key, item);

    const rows = [...shown].map(([key, item]) => {
      const [row, before] = [this.#draw(item), this.#rows.get(key)];
      const html = row.outerHTML;
      return /** @type {const} */ ([key, { item, html, row: before?.html === html ? before.row : row }]);
    });
    this.#rows = new Map(rows);
    const note = problem ? `This list is out of date. ${problem}` : rows.length === 0 && (items ? none : 'Loading…');
    this.#place(
      rows.map(([key, { row }]) => {
        row.dataset.key = key;
        return row;
      }),
      note,
    );
    if (this.#released) this.#box.scrollTop = 0;
    this.#released = false;
    return [...listed.keys()].some((key) => !shown.has(key));
  }

  #touch() {
    this.#touchedAt = performance.now();
  }

  #inUse() {
    if (this.#released) return false;
    const touched = performance.now() - this.#touchedAt < TOUCH_HOLDS_MS;
    return this.#hovered || touched || this.#box.scrollTop > 0 || this.#box.matches(':has(:focus-visible)');
  }

  #elements() {
    return [.../** @type {NodeListOf<HTMLElement>} */ (this.#box.querySelectorAll('.item'))];
  }

  #focusedRow() {
    return this.#elements().find((row) => row.contains(document.activeElement));
  }

  /** @param {HTMLElement[]} rows @param {string | false} note */
  #place(rows, note) {
    const [before, focused] = [this.#elements(), this.#focusedRow()];
    const nodes = [...(note ? [empty(note)] : []), ...rows];
    for (const node of [...this.#box.children]) if (!nodes.some((kept) => kept === node)) node.remove();
    for (const [at, node] of nodes.entries()) {
      const present = this.#box.children[at] ?? null;
      if (present !== node) this.#box.insertBefore(node, present);
    }
    if (focused && !this.#focusedRow()) {
      // The same row if it was only drawn again, else the next that is left. Not its button, or a held key would press it.
      const heirs = before
        .slice(before.indexOf(focused))
        .flatMap(({ dataset }) => this.#rows.get(dataset.key ?? '') ?? []);
      const heir = heirs[0]?.row ?? rows.at(-1) ?? this.#box;
      heir.tabIndex = -1;
      heir.focus({ preventScroll: this.#hovered || this.#touchedAt > 0 });
    }
    this.#offerTabStop();
  }

  #offerTabStop() {
    const rows = this.#elements();
    const current = this.#focusedRow() ?? rows[0];
    for (const row of rows)
      for (const stop of [row, ...row.querySelectorAll('button')]) stop.tabIndex = row === current ? 0 : -1;
  }

  /** @param {KeyboardEvent} event */
  #step(event) {
    const [rows, focused] = [this.#elements(), this.#focusedRow()];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !focused) return;
    event.preventDefault();
    rows[rows.indexOf(focused) + step]?.focus();
  }
}
