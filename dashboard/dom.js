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

/** @param {unknown} problem Nothing, to take the last one away. */
export function showProblem(problem) {
  byId('problem').hidden = !problem;
  fill('problem', problem instanceof Error && problem.message);
}

/**
 * Runs what the user asked for, once at a time, and shows why if it fails.
 * @param {HTMLButtonElement} control
 * @param {() => unknown} action
 */
export async function attempt(control, action) {
  control.disabled = true;
  try {
    await action();
    showProblem(undefined);
  } catch (error) {
    showProblem(error);
  }
  control.disabled = false;
}

/** @type {(label: string, action: () => unknown) => HTMLButtonElement} */
export function button(label, action) {
  const made = element('button', '', label);
  made.addEventListener('click', () => attempt(made, action));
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
 * @param {(value: Value) => unknown} choose
 */
export function tabs(id, choices, choose) {
  const buttons = Object.entries(choices).map(([label, value], at) =>
    button(label, () => {
      press(at);
      return choose(value);
    }),
  );
  /** @param {number} chosen */
  function press(chosen) {
    for (const [at, each] of buttons.entries()) each.ariaPressed = String(at === chosen);
  }
  press(0);
  fill(id, ...buttons);
}
