import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { adminProxy, TOKEN } from '../audit/support.js';
import { chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';

const A = 'How do I reset my password?';
const B = 'How can I reset my password?';
const PATIENCE = { timeout: 20_000 };

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

if (!executablePath) {
  const message = "the dashboard's tests need chromium on PATH (on Debian: apt-get install chromium)";
  if (process.env.VETOCACHE_TEST_NO_SKIP === '1') throw new Error(message);
  process.stderr.write(`Skipped: ${message}\n`);
}

describe.skipIf(!executablePath)('the dashboard', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser.close());

  /** The test fails if the page throws, breaks its content security policy, or asks any other host for anything. */
  async function open({ url }, fragment = `#token=${TOKEN}`, options = {}) {
    const page = await browser.newPage(options);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => request.url().includes(url) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(`${url}/dashboard${fragment}`);
    const click = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
    const shows = (selector, text) => expect.poll(() => page.locator(selector).innerText(), PATIENCE).toMatch(text);
    const rowOf = (reply) => page.locator(`[data-id="${reply.headers.get('x-cache-id')}"]`);
    return { page, click, shows, rowOf };
  }

  it('says that it is closed without a token', async () => {
    const { page, shows } = await open(await testProxy(), '');
    await shows('#problem', /--admin-token/);
    expect(await page.locator('#board').isVisible()).toBe(false);
  });

  it('asks for the token, is useful while empty, and says when the proxy has gone', async () => {
    const proxy = await adminProxy();
    const { page, click, shows } = await open(proxy, '/');
    await page.getByLabel('Admin token').fill('not the tökén');
    await click('Open');
    await shows('#problem', /not the admin token/);
    await page.getByLabel('Admin token').fill(TOKEN);
    await click('Open');
    await shows('#banners', `${proxy.url}/v1`);
    expect(await page.locator('#board').innerText()).not.toMatch(/NaN|undefined|null|Infinity/);

    await page.locator('[name=a]').fill('Convert 100 USD to EUR');
    await page.locator('[name=b]').fill('Convert 250 USD to EUR');
    await click('Compare');
    await shows('#explanation', /Not served: veto:numeric/);
    expect(await page.locator('#explanation mark.bad').allInnerTexts()).toEqual(['100', '250']);

    await proxy.close();
    await shows('#problem', /cannot be reached/);
  });

  it('shows live traffic, and takes verdicts that reach the cache and the export', async () => {
    const proxy = await adminProxy({ audit: { share: 1 }, prices: { 'gpt-test': { input: 0, output: 10_000 } } });
    const { page, click, shows, rowOf } = await open(proxy);
    await shows('#banners', /No requests yet/);
    expect(page.url()).not.toContain(TOKEN);
    proxy.upstream.respond = () => ({ text: 'Use the link.', outputTokens: 100 });
    for (const prompt of [A, A, A]) await proxy.ask(chat, prompt);
    const [hit, refusal] = [await proxy.ask(chat, B), await proxy.ask(chat, 'How do I not reset my password?')];

    await shows('#tiles', /60%\s+3 of 5 requests.*0 of 1 compared.*\$2\.00.*\$3\.00 saved, \$1\.00 spent/s);
    await shows('#traffic .legend', /exact 2\s+semantic 1\s+coalesced 0\s+refused 1\s+cold 1/);
    await shows('#reasons', /veto:polarity\s+1/);
    await shows('#decisions', /veto:polarity/);
    expect(await rowOf(refusal).locator('mark.bad').allInnerTexts()).toEqual(['not']);

    await click('Needless', rowOf(refusal));
    await click('Wrong', rowOf(hit));
    await shows('#decisions', /This pair is blocked/);
    expect((await proxy.ask(chat, B)).outcome).toBe('MISS reported_wrong');
    await shows('#namespaces', /1 of 1/);
    await click('Wrong', page.locator('#views'));
    await expect.poll(() => page.locator('#decisions .item').count(), PATIENCE).toBe(1);

    const [download] = await Promise.all([page.waitForEvent('download'), click('Export CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(`"${A}","${B}","distinct","feedback"`);
  });

  it('finds and deletes an entry, and resumes a namespace', async () => {
    const proxy = await adminProxy({ audit: { share: 1, errorBudget: 0.01 } });
    for (const prompt of [A, 'Why is the sky blue?']) await proxy.ask(chat, prompt);
    await expect.poll(async () => (await proxy.ask(chat, B)).outcome, PATIENCE).toBe('MISS error_budget');
    const { page, click, shows } = await open(proxy);
    await shows('#namespaces', /over budget/);
    await click('Resume');
    await expect.poll(() => proxy.metric('vetocache_namespaces_over_budget'), PATIENCE).toBe(0);

    await page.getByLabel('Words of the question').fill('SKY');
    await click('Search');
    await expect.poll(() => page.locator('#entries .item').count(), PATIENCE).toBe(1);
    await click('Delete');
    await expect.poll(() => page.locator('#entries .item').count(), PATIENCE).toBe(0);
    expect((await proxy.ask(chat, 'Why is the sky blue?')).outcome).toBe('MISS cold');
  });

  it("keeps users' text as text, and fits a phone however long it is", async () => {
    const proxy = await adminProxy();
    const markup = `<img src=x><b class=planted>${'w'.repeat(300)}</b>`;
    for (const time of ['<u class=planted>1', '<u class=planted>2']) {
      await proxy.ask(chat, markup, { system: `Time: ${time}`, headers: { 'x-cache-namespace': '<i class=planted>' } });
    }
    const { page, shows } = await open(proxy, undefined, { viewport: { width: 360, height: 700 } });
    await shows('#decisions', markup);
    await shows('#entries', markup);
    await shows('#advice', /system.*planted>2.*"variables"/s);
    expect(await page.locator('.planted').count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });
});
