/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * Strings become text nodes, so nothing that a user wrote is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...present(children));
  return made;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Leaves the page alone where nothing has changed, so that a selection or a tooltip outlasts a refresh.
 * @param {string} id
 * @param {Child[]} children
 */
export function fill(id, ...children) {
  const target = byId(id);
  const draft = /** @type {HTMLElement} */ (target.cloneNode());
  draft.append(...present(children));
  if (!draft.isEqualNode(target)) target.replaceChildren(...draft.childNodes);
}

/** @param {Child[]} children */
export const muted = (...children) => element('p', 'muted', ...children);

/** @param {string} text */
export const empty = (text) => element('p', 'empty', text);

/** @type {(tone: 'good' | 'warn' | 'bad' | 'plain', text: string) => HTMLElement} */
export const badge = (tone, text) => element('span', `badge ${tone}`, text);

const NOTICE_LASTS_MS = 10_000;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let noticeTimer;

/** It floats over the page, so that it moves no row. @type {(tone: 'plain' | 'bad', text?: string) => void} */
function showNotice(tone, text) {
  fill('notice', text && element('p', `banner ${tone}`, text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill('notice'), NOTICE_LASTS_MS);
}

/**
 * Runs what the user asked for, once at a time, and shows the sentence that it returns, or why it failed.
 * @param {HTMLElement} control It is not `disabled` meanwhile, which would drop the focus.
 * @param {() => unknown} action
 */
async function attempt(control, action) {
  if (control.ariaDisabled) return;
  control.ariaDisabled = 'true';
  showNotice('plain');
  try {
    const outcome = await action();
    if (typeof outcome === 'string') showNotice('plain', outcome);
  } catch (error) {
    showNotice('bad', error instanceof Error ? error.message : String(error));
  }
  control.ariaDisabled = null;
}

/**
 * A double click counts once, since its second half may land on the row that has moved up.
 * @type {(control: HTMLElement, action: () => unknown) => void}
 */
export function onClick(control, action) {
  control.addEventListener('click', ({ detail }) => detail <= 1 && attempt(control, action));
}

/** @type {(label: string, action: () => unknown) => HTMLButtonElement} */
export function button(label, action) {
  const made = element('button', '', label);
  onClick(made, action);
  return made;
}

/** @type {(id: string, action: (fields: Record<string, string>) => unknown) => void} */
export function onSubmit(id, action) {
  const form = /** @type {HTMLFormElement} */ (byId(id));
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    const fields = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    attempt(/** @type {HTMLButtonElement} */ (form.querySelector('button')), () => action(fields));
  });
}

/**
 * Buttons of which one is pressed, at first the first.
 * @template Value
 * @param {string} id
 * @param {Record<string, Value>} choices
 * @param {(value: Value) => void} choose
 */
export function tabs(id, choices, choose) {
  const buttons = Object.entries(choices).map(([label, value], at) =>
    button(label, () => {
      press(at);
      choose(value);
    }),
  );
  /** @param {number} chosen */
  function press(chosen) {
    for (const [at, each] of buttons.entries()) each.ariaPressed = String(at === chosen);
  }
  press(0);
  fill(id, ...buttons);
}
