const TOKEN_KEY = 'vetocache-admin-token';
const LONGEST_WAIT_MS = 60_000;

export class AdminError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);

export const hasToken = () => Boolean(sessionStorage.getItem(TOKEN_KEY));

/** @type {(path: string, body?: object) => Promise<Response>} */
async function send(path, body) {
  const response = await fetch(`admin/${path}`, {
    method: body ? 'POST' : 'GET',
    // A header cannot carry other characters, and no token has them.
    headers: { authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)?.replace(/[^!-~]/g, '') ?? ''}` },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(LONGEST_WAIT_MS),
  }).catch(({ name }) => {
    throw new AdminError(0, name === 'TimeoutError' ? 'The proxy is not answering.' : 'The proxy cannot be reached.');
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new AdminError(response.status, error?.message ?? `The proxy answered with status ${response.status}.`);
}

/**
 * @template [Reply=any]
 * @param {string} path
 * @param {object} [body] Makes it a POST.
 * @returns {Promise<Reply>}
 */
export const admin = async (path, body) => (await send(path, body)).json();

/** @type {(path: string, name: string) => Promise<void>} */
export async function download(path, name) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await (await send(path)).blob());
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
