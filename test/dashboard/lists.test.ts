import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { adminProxy } from '../audit/support.js';
import { chat } from '../support/apis.js';
import { temporaryFolder } from '../support/proxy.js';
import { answerUnclearly, askInTurn, inBrowser, open, PHONE, pair } from './support.js';

const [A, B] = pair();

/** A proxy in shadow mode, with so many pairs to review. */
async function withQueue(length) {
  const proxy = await adminProxy({ mode: 'shadow', consensus: false });
  answerUnclearly(proxy);
  for (let n = 100; n < 100 + length; n++) await askInTurn(proxy, pair(n));
  return proxy;
}

const onDocument = (name) =>
  `${`This is the contract with ${name}. It runs for a year. `.repeat(30)}\n\nQuestion: Who signed it?`;

inBrowser("the dashboard's lists", () => {
  it('hold one row for a pair, list its block, and say when that is lifted', async () => {
    const proxy = await adminProxy({ audit: { share: 1 } });
    answerUnclearly(proxy);
    const hit = await askInTurn(proxy, [A, B, B]);
    const { page, click, shows, lists, rows, rowOf } = await open(proxy);
    await click('To review');
    await shows('#decisions', /· 2 hits/);
    await lists('decisions', 1);
    await click('Wrong', rows('decisions'));
    await shows('#notice', /is blocked/);
    await shows('#decisions', /Nothing waits/);
    await shows('#blocked', B);
    await shows('#tiles', /2 wrong of 2 compared/);
    const [download] = await Promise.all([page.waitForEvent('download'), click('Export CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(`"${A}","${B}","distinct","feedback"`);

    await click('All');
    await shows('#decisions', /Now blocked/);
    await click('Right', rowOf(hit));
    await shows('#notice', /has lifted the block/);
    await lists('blocked', 0);

    await click('Wrong', rowOf(hit));
    await click('Unblock');
    await shows('#notice', /block is lifted/);
    expect((await proxy.ask(chat, B)).outcome).toBe('HIT semantic');
  });

  it('show, decide and erase the rows that an earlier process left to review', async () => {
    const options = { store: join(temporaryFolder(), 'cache.db'), mode: 'shadow' };
    const earlier = await adminProxy(options);
    answerUnclearly(earlier);
    await askInTurn(earlier, pair(101), { system: 'You teach arithmetic.' });
    await askInTurn(earlier, pair(102), { user: 'ann' });
    await earlier.close();

    const { page, click, shows, lists, rows } = await open(await adminProxy(options));
    await click('To review');
    await lists('decisions', 2);
    await shows('#decisions', /You teach arithmetic.*101th.*Die Fähre.*Im Winter/s);
    await click('Wrong', rows('decisions').first());
    await shows('#blocked', /101th/);
    await shows('#tiles', /1 wrong of 2 compared; 1 unsure/);
    page.on('dialog', (dialog) => dialog.accept());
    await page.locator('#erase [name=user]').fill('ann');
    await page.keyboard.press('Enter');
    await shows('#decisions', /Nothing waits/);
  });

  it('let decided rows leave and the rest come, scrolled or tapped, and count what waits', async () => {
    const proxy = await withQueue(44);
    const { page, button, shows, rows, textOf } = await open(proxy, PHONE);
    // A tap here and the next, on the same spot of the screen, would be a double tap.
    await button('To review').press('Enter');
    await shows('#waiting', '44 pairs wait for review. The first 30 are shown.');
    await button('Right', rows('decisions').last()).tap();
    await shows('#waiting', '43 pairs');
    expect(await page.locator('#decisions').evaluate((list) => list.scrollTop)).toBeGreaterThan(0);
    expect(await textOf('#decisions')).not.toContain('129th');
    expect(await rows('decisions').last().innerText()).toContain('130th');

    const { decisions } = await proxy.admin('decisions?show=unsure&order=oldest&limit=30');
    for (const { id } of decisions) await proxy.admin('feedback', { id, verdict: 'right' });
    await shows('#waiting', /^13 pairs wait for review\.$/);
    expect(await rows('decisions').count()).toBe(13);
  });

  it('move the focus to the next row after a verdict, and take few Tabs to pass', async () => {
    const { page, click, button, shows, rows, lists } = await open(await withQueue(12));
    const focused = () => page.locator(':focus').innerText();
    await click('To review');
    await lists('decisions', 12);
    await rows('decisions').first().focus();
    for (const key of ['ArrowDown', 'Tab', 'Enter']) await page.keyboard.press(key);
    await shows('#waiting', '11 pairs');
    expect(await focused()).toContain('102th');

    let tabs = 0;
    for (; tabs < 20 && (await page.locator('[name=q]:focus').count()) === 0; tabs++) await page.keyboard.press('Tab');
    expect(tabs).toBeLessThan(8);

    await click('Semantic hits');
    await lists('decisions', 12);
    await button('Right', rows('decisions').first()).press('Enter');
    await expect.poll(focused).toContain('110th');
  });

  it('show enough to decide on: context, tenant and answer', async () => {
    const proxy = await adminProxy({ tenantHeader: 'x-tenant', volatility: 'allow' });
    const history = ['Is the sky blue?', 'Yes.'];
    const hits = [];
    for (const tenant of ['acme', 'globex']) {
      const options = { history, system: 'Be brief.', headers: { 'x-tenant': tenant } };
      hits.push(await askInTurn(proxy, ['Why is that?', 'why is that'], options));
      await proxy.ask(chat, onDocument(tenant), { headers: { 'x-tenant': 'acme' } });
    }
    const { page, click, shows, lists, rowOf } = await open(proxy);
    await shows('#decisions', /why is that/);
    expect(await rowOf(hits[0]).innerText()).toMatch(
      /Be brief.*Is the sky blue.*why is that.*answer 1 to.*tenant \S+acme/s,
    );
    expect(await rowOf(hits[1]).innerText()).toMatch(/answer 3 to.*tenant \S+globex/s);

    await page.getByLabel('Words of the question').fill('SIGNED');
    await click('Search');
    await lists('entries', 2);
    await shows('#entries', /document\s+This is the contract with globex.*document\s+This is the contract with acme/s);
  });

  it('delete one entry on a double click, and say when there was none to delete', async () => {
    const proxy = await adminProxy();
    await askInTurn(proxy, [pair(4)[0], pair(5)[0], pair(6)[0]]);
    const { page, button, shows, lists, rows } = await open(proxy);
    await lists('entries', 3);
    await button('Delete', rows('entries').first()).click();
    await shows('#notice', /Deleted the entry for .*6th/);
    // The second half of the double click, on the button that has moved under the pointer.
    await button('Delete', rows('entries').first()).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });

    await page.route('**/admin/invalidate', async (route) => {
      await proxy.ask(chat, pair(4)[0], { headers: { 'cache-control': 'no-cache' } });
      await route.continue();
    });
    await button('Delete', rows('entries').last()).click();
    await shows('#notice', /Nothing was deleted/);
    await shows('#entries', /5th.*answer 4 to: What is the 4th/s);
    expect((await proxy.admin('report')).entries).toBe(2);
  });

  it('follow the proxy through traffic and a restart', async () => {
    const proxy = await adminProxy();
    const { shows, lists, rows, revisit } = await open(proxy);
    await shows('#entries', /No live entry/);
    await proxy.ask(chat, A);
    await shows('#entries', A);
    await shows('#status', /^1 entry ·/);
    await rows('entries').hover();

    await proxy.close();
    await revisit();
    await shows('#problem', /cannot be reached/);
    await adminProxy({ port: Number(new URL(proxy.url).port) });
    await revisit();
    await shows('#status', /^0 entries.*healthy/s);
    await lists('entries', 0);
    await lists('decisions', 0);
  });

  it('hold still under the pointer, and offer what is newer', async () => {
    const proxy = await adminProxy();
    await proxy.ask(chat, A);
    const { click, shows, lists, rows, revisit } = await open(proxy);
    await rows('decisions').hover();
    await proxy.ask(chat, A);
    await revisit();
    await shows('.notes:has(#newer)', /Paused/);
    expect(await rows('decisions').count()).toBe(1);
    await click('Paused: show newer');
    await lists('decisions', 2);
  });

  it("lose an end user's rows when the form erases them", async () => {
    const proxy = await adminProxy();
    await askInTurn(proxy, [A, B], { user: 'ann' });
    await proxy.ask(chat, 'Why is the sky blue?', { user: 'bob' });
    const { page, click, shows, lists, textOf } = await open(proxy);
    await lists('entries', 2);
    await page.getByLabel('End user').fill('ann');
    page.once('dialog', (dialog) => dialog.dismiss());
    await click('Erase');
    expect((await proxy.admin('report')).entries).toBe(2);

    page.on('dialog', (dialog) => dialog.accept());
    await page.getByLabel('Tenant').fill('another');
    await click('Erase');
    await shows('#erased', /No entry or verdict names “ann” for the tenant another/);
    await page.getByLabel('Tenant').clear();
    await click('Erase');
    await shows('#erased', /Erased “ann” for every tenant: 1 entry/);
    await lists('entries', 1);
    await lists('decisions', 1);
    expect(await textOf('#board')).not.toContain('prime');
  });
});
