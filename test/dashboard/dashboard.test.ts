import { expect, it } from 'vitest';
import { percent } from '../../dashboard/format.js';
import { calibrate } from '../../src/evaluate/calibrate/calibrate.js';
import { calibrationReport } from '../../src/evaluate/calibrate/report.js';
import { loadPairs } from '../../src/evaluate/pairs.js';
import { renderHtml } from '../../src/evaluate/report/html.js';
import { sweepReport } from '../../src/evaluate/sweep/report.js';
import { sweep } from '../../src/evaluate/sweep/sweep.js';
import { generateTraffic } from '../../src/evaluate/traffic/generate.js';
import { adminProxy, TOKEN } from '../audit/support.js';
import { jsonLines, orderPairs, scratchFile, settingsOf, silent } from '../evaluate/support.js';
import { chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';
import { answerUnclearly, askInTurn, inBrowser, newPage, open, PATIENCE, PHONE, pair } from './support.js';

const [A, B] = pair();

it('calls only all 100%, and only none 0%', () => {
  const shares = [903 / 905, 0.99996, 1, 0.00004, 0, 0.6];
  expect(shares.map(percent)).toEqual(['99.8%', '99.996%', '100%', '0.004%', '0%', '60%']);
});

inBrowser('the dashboard', () => {
  it('says that it is closed without a token', async () => {
    const { page, shows } = await open(await testProxy(), {}, '');
    await shows('#problem', /--admin-token/);
    expect(await page.locator('#board').isVisible()).toBe(false);
  });

  it('asks for the token, is useful while empty, and says when the proxy is frozen or gone', async () => {
    const proxy = await adminProxy();
    const { page, click, shows, textOf, revisit } = await open(proxy, {}, '/');
    await page.getByLabel('Admin token').fill('not the tökén');
    await click('Open');
    await shows('#problem', /not the admin token/);
    await page.getByLabel('Admin token').fill(TOKEN);
    await click('Open');
    await shows('#banners', `${proxy.url}/v1`);
    expect(await textOf('#board')).not.toMatch(/NaN|undefined|null|Infinity|\$0/);

    const thaw = latch();
    await page.route('**/admin/*', (route) => thaw.promise.then(() => route.continue()));
    await revisit();
    await shows('#problem', /not answering\. These figures are old, from \d/);
    expect(await textOf('#status')).not.toMatch(/serving|healthy/);
    expect(await page.locator('#board.old').count()).toBe(1);
    thaw.open();
    await shows('#status', /serving\s+healthy/);

    await proxy.close();
    await revisit();
    await shows('#problem', /cannot be reached\. These figures are old/);
    await shows('#status', /no contact/);
  });

  it('shows traffic in plain words', async () => {
    const proxy = await adminProxy({ audit: { share: 1 }, prices: { 'gpt-test': { input: 0, output: 10_000 } } });
    proxy.upstream.respond = () => ({ text: 'Use the sieve.', outputTokens: 100 });
    const refusal = await askInTurn(proxy, [A, A, A, B, pair(8)[0]]);
    const { page, click, shows, rowOf } = await open(proxy);
    await shows(
      '#tiles',
      /60%\s+3 of 5 requests.*0 wrong of 1 compared.*\$2\.00.*\$3\.00 saved, \$1\.00 spent.*1 audit,/s,
    );
    expect(page.url()).not.toContain(TOKEN);
    await shows(
      '#traffic .legend',
      /Exact repeat 2\s+Reworded 1.*Shared a call 0\s+Similar, but refused 1\s+No match 1/s,
    );
    await shows('#reasons', /nothing similar was cached\s+cold/);
    await shows('#consensus', /No group of similar questions/);
    await shows('#decisions', /Refused: a number differs/);
    expect(await rowOf(refusal).locator('mark.bad').allInnerTexts()).toEqual(['7th', '8th']);
    await click('Should have hit', rowOf(refusal));
    await shows('#notice', /recorded/);
  });

  it('says in shadow mode what is not known yet, not served and not priced', async () => {
    const proxy = await adminProxy({ mode: 'shadow', consensus: false });
    answerUnclearly(proxy);
    for (let n = 100; n < 112; n++) await askInTurn(proxy, pair(n));
    const { page, shows, textOf } = await open(proxy);
    await shows('#tiles', /Not known yet: 12 to review.*Unpriced.*No price is known for gpt-test/s);
    await shows('#decisions', /Would be served/);
    expect(`${await textOf('#tiles')} ${await textOf('#namespaces')}`).not.toMatch(/\b0%|\$/);
    expect(await page.locator('#decisions .badge.good').count()).toBe(0);
  });

  it('says why the namespaces do not add up to the tile, and resumes one', async () => {
    const proxy = await adminProxy({ audit: { share: 1, errorBudget: 0.01 } });
    await proxy.ask(chat, A);
    // The mock numbers its answers, so every audit finds another figure.
    await expect.poll(async () => (await askInTurn(proxy, [B])).outcome, PATIENCE).toBe('MISS error_budget');
    const { n } = (await proxy.admin('report')).falseHits;
    const { click, shows } = await open(proxy);
    await shows('#tiles', `${n} wrong of ${n} compared`);
    await shows(
      '#namespaces',
      new RegExp(`over budget.*Together: ${n + 1} of ${n + 1}.* says ${n} of ${n}, because.*held back`, 's'),
    );
    await shows('#decisions', /^Held back/);
    await click('Resume');
    await shows('#notice', /serves semantic hits again/);
    expect(await proxy.metric('vetocache_namespaces_over_budget')).toBe(0);
  });

  it('gives one plain sentence for two prompts, and no stale one', async () => {
    const proxy = await adminProxy();
    const hit = await askInTurn(proxy, [A, B]);
    await proxy.admin('feedback', { id: hit.headers.get('x-cache-id'), verdict: 'wrong' });
    const { page, click, shows, textOf } = await open(proxy);
    const compare = async (a, b, sentence) => {
      await page.locator('[name=a]').fill(a);
      await page.locator('[name=b]').fill(b);
      expect(await textOf('#explanation')).toBe('');
      await click('Compare');
      await shows('#explanation', sentence);
      expect(await textOf('#explanation .banner')).toBe((await proxy.admin('explain', { a, b })).summary);
    };
    const contract = (party) =>
      `${'The rent is due monthly. '.repeat(60)}The ${party} pays for repairs.\n\nQuestion: Who pays for repairs?`;
    await compare(
      'How do I turn on autosave?',
      'How do I turn off autosave?',
      /not be served, because one text denies or reverses/,
    );
    await compare(
      '如何重置我的密码？',
      '怎么重置我的密码？',
      /^The cached answer would not be served, because [\w ,]+\.\n/,
    );
    await compare(contract('tenant'), contract('landlord'), /because the texts around the two questions differ/);
    expect(await page.locator('#explanation mark').allInnerTexts()).toEqual(
      expect.arrayContaining(['tenant', 'landlord']),
    );
    await compare(A, B, /not be served, because this pair is blocked for/);
    await compare(...pair(9), /would be served, because/);

    await proxy.close();
    await click('Compare');
    await shows('#notice', /cannot be reached/);
    expect(await textOf('#explanation')).toBe('');
  });

  it("keeps users' text as text, and fits a phone and a thumb", async () => {
    const proxy = await adminProxy();
    const markup = `<img src=x><b class=planted>${'w'.repeat(300)}</b>`;
    for (const time of ['<u class=planted>1', '<u class=planted>2', '<u class=planted>2']) {
      await proxy.ask(chat, markup, { system: `Time: ${time}`, headers: { 'x-cache-namespace': '<i class=planted>' } });
    }
    const { page, shows } = await open(proxy, PHONE);
    await shows('#decisions', markup);
    await shows('#entries', markup);
    await shows('#advice', /system.*planted>2/s);
    expect(await page.locator('.planted').count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    const sides = await page
      .locator('button:visible')
      .evaluateAll((all) => all.flatMap((each) => [each.offsetWidth, each.offsetHeight]));
    expect(Math.min(...sides)).toBe(44);
  });

  it('has reports of sweep and calibrate that begin with what to do, and can be read on a phone', async () => {
    const pairs = await loadPairs([scratchFile('pairs.jsonl', jsonLines(orderPairs(3)))]);
    const calibration = await calibrate(settingsOf(), pairs, { maxFalseHitRate: 0.01 }, silent);
    const reports = [
      [calibrationReport(calibration, null), /Too few pairs.*--mode shadow.*--max-false-hit-rate 0\.01/s],
      [sweepReport(await sweep(settingsOf(), generateTraffic(20, 1), silent)), /--min-similarity 0\.\d/],
    ];
    const page = await newPage(PHONE);
    for (const [report, advice] of reports) {
      await page.setContent(renderHtml(report));
      const [first, second] = await page.locator('h2').allInnerTexts();
      expect(first).toBe('What to do');
      expect((await page.locator('body').innerText()).split(second)[0]).toMatch(advice);
      const sizes = await page
        .locator('svg:visible text')
        .evaluateAll((labels) =>
          labels.map(
            (label) => Number.parseFloat(getComputedStyle(label).fontSize) * label.ownerSVGElement.getScreenCTM().a,
          ),
        );
      expect(Math.round(Math.min(...sizes))).toBe(12);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    }
  });
});
