import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { takeFeedback } from '../../src/audit/feedback.js';
import { testProxy } from '../support/proxy.js';

const step = (tool, side_effect = 'read', more = {}) => ({
  tool,
  side_effect,
  args: { id: 4471 },
  result: tool,
  ...more,
});
const goal = 'Look up user 4471';
const READS = [step('profile'), step('orders'), step('notes')];

async function client(options) {
  const { url, context } = await testProxy(options);
  const post =
    (path) =>
    async (body, headers = { authorization: 'Bearer sk-a' }) => {
      const init = {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: JSON.stringify(body),
      };
      const response = await fetch(url + path, init);
      return { status: response.status, ...(await response.json()) };
    };
  const { service } = context;
  return { entries: service.entries, journal: service.journal, store: post('/v1/store'), lookup: post('/v1/lookup') };
}

describe('/v1/store and /v1/lookup', () => {
  it('replay a run for its key alone, and say that nothing was executed', async () => {
    const { store, lookup } = await client();
    expect(await store({ goal, steps: READS, output: 'Ann' })).toEqual({ status: 200, stored: true });
    expect(await lookup({ goal })).toMatchObject({
      outcome: 'L1',
      reason: 'exact',
      steps: READS,
      output: 'Ann',
      executed: false,
    });
    expect(await lookup({ goal: 'Please look up user 4471.' })).toMatchObject({ outcome: 'L1', reason: 'semantic' });
    expect(await lookup({ goal: 'Look up user 4417' })).toMatchObject({ outcome: 'miss', steps: [], output: null });
    expect((await lookup({ goal }, { authorization: 'Bearer sk-b' })).outcome).toBe('miss');
    expect((await lookup({ goal }, {})).status).toBe(401);
  });

  it.each([
    ['no divergence', [READS[0]], 'L2', 3],
    ['another tool', [READS[0], step('invoices'), READS[2]], 'L2', 1],
    ['other arguments', [READS[0], { tool: 'orders', args: { id: 1 } }], 'L2', 1],
    ['another result', [{ ...READS[0], result: 'changed' }], 'miss', 0],
    ['a write', [READS[0], step('erase', 'external_write')], 'miss', 0],
  ])('after %s in the steps so far', async (_name, steps, outcome, served) => {
    const { store, lookup } = await client();
    await store({ goal, steps: READS, output: 'Ann' });
    expect(await lookup({ goal, steps })).toMatchObject({ outcome, steps: READS.slice(0, served), output: null });
  });

  it('serve the reads before an external write, and the write only for its own key', async () => {
    const { store, lookup } = await client();
    const steps = [
      step('config', 'read', { resources: ['config'] }),
      step('restart', 'external_write', { resources: ['web-1'] }),
    ];
    await store({ goal: 'Restart web-1', steps, idempotency_key: 'k1' });
    expect(await lookup({ goal: 'Restart web-1' })).toMatchObject({
      outcome: 'L2',
      reason: 'side_effect',
      steps: [steps[0]],
    });
    expect(await lookup({ goal: 'Restart web-1', idempotency_key: 'k1' })).toMatchObject({ outcome: 'L1', steps });
  });

  it.each([{ failed: true }, { steps: [step('save', 'replay_safe_write', { error: 'locked' })] }])(
    'do not store a run with %j, and still count its writes',
    async (failure) => {
      const { store, lookup } = await client();
      await store({ goal, steps: READS });
      const failed = await store({ goal: 'Save it', steps: [step('save', 'replay_safe_write')], ...failure });
      expect(failed).toMatchObject({ stored: false, reason: 'failed' });
      expect([(await lookup({ goal })).outcome, (await lookup({ goal: 'Save it' })).outcome]).toEqual(['miss', 'miss']);
    },
  );

  it('serve nothing while the store owes them a write, and void older runs once it is back', async () => {
    const { store, lookup, entries } = await client();
    await store({ goal, steps: READS });
    const failing = vi.spyOn(entries, 'add').mockResolvedValue(false);
    expect((await store({ goal: 'Erase it', steps: [step('erase', 'external_write')] })).status).toBe(503);
    expect((await lookup({ goal })).reason).toBe('store_unavailable');
    failing.mockRestore();
    await vi.waitFor(async () => expect((await lookup({ goal })).reason).toBe('cold'), 10_000);
  });

  it.each([true, false])('refuse a run that a write has overlapped (run sent back: %s)', async (sentBack) => {
    const { store, lookup } = await client();
    const { run } = await lookup({ goal });
    await store({ goal: 'Erase user 4471', steps: [step('erase', 'external_write')] });
    if (sentBack) await lookup({ goal });
    expect(await store({ goal, steps: READS, ...(sentBack && { run }) })).toMatchObject({
      stored: false,
      reason: 'voided',
    });
    await lookup({ goal });
    expect((await store({ goal, steps: READS })).stored).toBe(true);
  });

  it('take a store without its run for the earliest that is open, until each has ended', async () => {
    const { store, lookup } = await client();
    await lookup({ goal });
    await store({ goal: 'Erase user 4471', steps: [step('erase', 'external_write')] });
    await lookup({ goal });
    for (const output of ['either', 'the other'])
      expect(await store({ goal, steps: READS, output })).toMatchObject({ stored: false, reason: 'voided' });
    await lookup({ goal });
    expect((await store({ goal, steps: READS })).stored).toBe(true);
  });

  it('give up on a run that never ends', async () => {
    const { store, lookup } = await client();
    await lookup({ goal });
    await store({ goal: 'Erase user 4471', steps: [step('erase', 'external_write')] });
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 601_000 });
    onTestFinished(() => vi.useRealTimers());
    await lookup({ goal });
    expect((await store({ goal, steps: READS })).stored).toBe(true);
  });

  it('take back the steps that they gave, and no step with an unknown key', async () => {
    const { store, lookup } = await client();
    await store({ goal, steps: [step('profile', 'read', { resources: ['user:4471'] })] });
    const { steps } = await lookup({ goal });
    expect((await lookup({ goal, steps })).outcome).toBe('L2');
    expect((await store({ goal, steps })).stored).toBe(true);
    expect((await lookup({ goal, steps: [{ tool: 'profile', arguments: { id: 1 } }] })).status).toBe(400);
  });

  it('stop serving a replay that was reported as wrong', async () => {
    const { store, lookup, journal } = await client();
    const reworded = { goal: 'Please look up user 4471.' };
    await store({ goal, steps: READS });
    const { outcome } = await lookup(reworded);
    const [{ id }] = journal.log.select(({ status }) => status === 'HIT');
    expect([outcome, await takeFeedback(journal, { id, verdict: 'wrong' })]).toEqual(['L1', { effect: 'blocked' }]);
    expect([(await lookup(reworded)).outcome, (await lookup({ goal })).outcome]).toEqual(['miss', 'L1']);
  });

  it.each([
    [{ goal, steps: [{ tool: 'a', args: {} }] }, /steps\[0\]\.side_effect/],
    [{ goal, steps: [step('a', 'write')] }, /read, replay_safe_write, external_write/],
    [{ goal, steps: [step('a', 'read', { arguments: {} })] }, /arguments/],
    [{ steps: [] }, /goal/],
    [{ goal, steps: [], run: 'mine' }, /run/],
    [{ goal, steps: [step('a', 'read', { result: 2 ** 60 })] }, /too large/],
  ])('answer %j with a 400', async (body, message) => {
    const { store } = await client();
    expect(await store(body)).toMatchObject({ status: 400, error: { message: expect.stringMatching(message) } });
  });
});
