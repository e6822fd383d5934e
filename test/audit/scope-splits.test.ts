import { describe, expect, it } from 'vitest';
import { variationOf } from '../../src/audit/variable-hint.js';
import { APIS, chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { adminProxy, testCache } from './support.js';

const QUESTION = 'How do I reset my password?';
const systemAt = (time) => `You are the help desk of Acme.\nCurrent time: ${time}\nBe brief.`;

describe('why am I not hitting?', () => {
  it.each(APIS)('names a timestamp in the system prompt on $name, with a setting that cures it', async (api) => {
    const proxy = await adminProxy();
    for (const time of ['09:00:01', '09:00:07', '09:01:30']) {
      await proxy.ask(api, QUESTION, { system: systemAt(`2026-03-02 ${time}`) });
    }
    const { scopeSplits } = await proxy.admin('report');
    expect(scopeSplits).toMatchObject([{ field: 'system', misses: 2, repeats: 2 }]);

    const cured = await adminProxy(scopeSplits[0].setting);
    cured.upstream.respond = () => ({ text: 'Use the link on the sign-in page.' });
    await cured.ask(api, QUESTION, { system: systemAt('2027-01-09 10:00:00') });
    expect((await cured.ask(api, QUESTION, { system: systemAt('2027-01-10 11:30:00') })).outcome).toBe('HIT semantic');
    expect((await cured.admin('report')).scopeSplits).toEqual([]);
  });

  it.each([
    ['endUser.user', (serial) => ({ user: `user-${serial}` }), /endUser.shared/],
    ['seed', (serial) => ({ extra: { seed: serial } }), /same value/],
    ['principal', (serial) => ({ key: `sk-${serial}` }), /API keys/],
    ['messages', (serial) => ({ history: [`Hello ${serial}`, 'Hi'] }), /Earlier turns/],
  ])('names %s', async (field, options, advice) => {
    const proxy = await testProxy();
    for (const serial of [1, 2]) await proxy.ask(chat, QUESTION, options(serial));
    const splits = proxy.context.service.journal.splits.list();
    expect(splits).toMatchObject([{ field, repeats: 1, advice: expect.stringMatching(advice) }]);
  });

  it("names a field of the library's context even if no question repeats, and nothing in one scope", async () => {
    const { ask, cache } = await testCache();
    const questions = [QUESTION, 'Why is the sky blue?', 'Who wrote Emma?'];
    for (const prompt of questions) await ask(prompt, 'Yes.', { context: { model: 'm', requestId: 0 } });
    expect(cache.stats().scopeSplits).toEqual([]);
    for (const at of [1, 2]) await ask(`Name ${at} rivers`, 'Yes.', { context: { model: 'm', requestId: at } });
    expect(cache.stats().scopeSplits).toMatchObject([{ field: 'requestId', misses: 2, repeats: 0 }]);
  });
});

describe('the suggested pattern', () => {
  it.each([
    [
      'Today is Monday, 2 March 2026. Be kind.',
      'Today is Tuesday, 3 March 2026. Be kind.',
      'Today is Friday, 1 May 2027. Be kind.',
    ],
    [
      'Be brief (now=2026-03-02T09:00:01Z).',
      'Be brief (now=2026-03-02T09:00:07Z).',
      'Be brief (now=2027-11-12T23:10:00Z).',
    ],
    ['09:00 is the time', '09:01 is the time', '23:59 is the time'],
    [
      'Rules.\r\nRequest id: 7f3a9c01\r\nGo.',
      'Rules.\r\nRequest id: 0b2d44e9\r\nGo.',
      'Rules.\r\nRequest id: c3aa81f7\r\nGo.',
    ],
  ])('covers later values too: %s', (first, second, later) => {
    const pattern = new RegExp(variationOf(first, second).pattern, 'm');
    const masked = (text) => text.replace(pattern.exec(text)[1], '');
    expect([masked(second), masked(later)]).toEqual([masked(first), masked(first)]);
  });

  it.each([
    ['Customer: Ann Lee (Basic tier).', 'Customer: Bo Li (Gold tier).'],
    ['Help (user: Ann) politely', 'Help (user: Bo Li) politely'],
    ['Seats: 5. Be kind.', 'Seats: 500. Be kind.'],
    ['Renewal date: 2026-03-02', 'Renewal date: 2027-08-01'],
    ['Account: 7f3a9c0112', 'Account: 0b2d44e977'],
    ['Time: 09:00 Basic', 'Time: 09:01 Gold'],
  ])('is not offered for what may change the answer, whose difference is shown: %s', (first, second) => {
    expect(variationOf(first, second)).toEqual({
      examples: [expect.any(String), expect.any(String)],
      pattern: undefined,
    });
  });

  it('never takes in words that come to stand beside the time', () => {
    const pattern = new RegExp(variationOf('Time: 09:00. Go.', 'Time: 09:01. Go.').pattern, 'm');
    expect(pattern.exec('Time: 10:00, Gold tier. Go.')[1]).toBe('10:00');
  });

  it('is not offered for two unrelated prompts', () => {
    expect(variationOf('You are a pirate.\nTalk like one.', 'Translate to French.\nBe exact.')).toBeUndefined();
    expect(variationOf('Be terse.', 'Ramble!').pattern).toBeUndefined();
  });
});
