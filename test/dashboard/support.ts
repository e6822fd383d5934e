import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { TOKEN } from '../audit/support.js';
import { chat } from '../support/apis.js';

export const PATIENCE = { timeout: 20_000 };
export const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };

/** Two spellings with one normal form, so that no test rests on the verifier's weights. */
export const pair = (n = 7) => [`What is the ${n}th prime number?`, `what is the ${n}th prime number`];

/** Has the mock answer a question and its rewording in two ways that the local comparison cannot decide. */
export function answerUnclearly({ upstream }) {
  upstream.respond = ({ prompt }) => ({
    text: prompt.endsWith('?') ? 'Die Fähre fährt auch im Winter.' : 'Im Winter verkehrt das Schiff ebenfalls.',
  });
}

/** The report waits for what shadow mode and the audits still have to do. Returns the last reply. */
export async function askInTurn(proxy, prompts, options = {}) {
  let reply: Awaited<ReturnType<typeof proxy.ask>>;
  for (const prompt of prompts) {
    reply = await proxy.ask(chat, prompt, options);
    await proxy.admin('report');
  }
  return reply;
}

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

let browser: Browser;

/** A suite whose tests share one browser. */
export function inBrowser(name: string, suite: () => void) {
  if (!executablePath) {
    const message = "the dashboard's tests need chromium on PATH (on Debian: apt-get install chromium)";
    if (process.env.VETOCACHE_TEST_NO_SKIP === '1') throw new Error(message);
    process.stderr.write(`Skipped: ${message}\n`);
  }
  describe.skipIf(!executablePath)(name, () => {
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
    });
    afterAll(() => browser.close());
    suite();
  });
}

export async function newPage(options = {}) {
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  return page;
}

/** The test fails if the page throws, breaks its content security policy, or asks any other host for anything. */
export async function open({ url }, options = {}, fragment = `#token=${TOKEN}`) {
  const page = await newPage(options);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().includes(url) || faults.push(request.url()));
  onTestFinished(() => expect(faults).toEqual([]));
  await page.goto(`${url}/dashboard${fragment}`);
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const textOf = (selector) => page.locator(selector).innerText();
  const rows = (list) => page.locator(`#${list} .item`);
  return {
    page,
    button,
    textOf,
    rows,
    click: (name, within = page) => button(name, within).click(),
    shows: (selector, text) => expect.poll(() => textOf(selector), PATIENCE).toMatch(text),
    lists: (list, count) => expect.poll(() => rows(list).count(), PATIENCE).toBe(count),
    rowOf: (reply) => page.locator(`[data-id="${reply.headers.get('x-cache-id')}"]`),
    /** Saves the wait for the next poll: the page asks again whenever its tab is shown. */
    revisit: () => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange'))),
  };
}
