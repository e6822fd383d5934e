import { afterEach, describe, expect, it, vi } from 'vitest';
import { agentOn, LOOK, reading, writing } from './clerk.js';
import { testCache } from './support.js';

afterEach(() => vi.useRealTimers());

describe('L1', () => {
  it('replays a read-only run for a repeat and a rewording, and for no other entity', async () => {
    const { ask, executed } = agentOn(await testCache(), { world: { records: { 4471: 'Ann', 4417: 'Bob' } } });
    expect(await ask(LOOK, reading(4471))).toMatchObject({ outcome: 'miss', reason: 'cold', output: 'Ann' });
    expect(await ask(LOOK, reading(4471))).toEqual({
      outcome: 'L1',
      reason: 'exact',
      output: 'Ann',
      steps: [{ tool: 'read', effect: 'read', args: { id: 4471 }, result: 'Ann', replayed: true }],
    });
    expect(await ask('Please look up user 4471.', reading(4471))).toMatchObject({ outcome: 'L1', reason: 'semantic' });
    expect(executed).toHaveLength(1);
    expect(await ask('Look up user 4417', reading(4417))).toMatchObject({ outcome: 'miss', output: 'Bob' });
  });

  it.each([{ principal: 'other' }, { namespace: 'other' }, { context: { locale: 'de' } }, { user: 'bob' }])(
    'shares nothing with %j',
    async (other) => {
      const { ask } = agentOn(await testCache());
      await ask(LOOK, reading(4471));
      expect((await ask(LOOK, reading(4471), other)).outcome).toBe('miss');
    },
  );

  it.each([
    'List my invoices',
    'Which tickets are assigned to me?',
    'How many invoices do I have?',
    'How much can I withdraw?',
    'What must I pay?',
    'How much can I get?',
    'Which reports can I see?',
    'Can I get a refund?',
    'Send me the invoices',
    'Muestra mis facturas',
    'Zeige Meine Rechnungen',
    '¿Cuánto debo?',
    'Näytä laskuni',
    '显示我的发票',
  ])('caches %j only for a named end user', async (goal) => {
    const { ask } = agentOn(await testCache());
    for (const more of [{}, { user: 'ann' }]) await ask(goal, reading(1), more);
    expect(await ask(goal, reading(1))).toMatchObject({ outcome: 'miss', reason: 'no_end_user' });
    expect((await ask(goal, reading(1), { user: 'ann' })).outcome).toBe('L1');
  });

  it.each(['Can I see user 4471?', 'Show me the US offices', "Hi, I'd like to know the status of us-east-1"])(
    'needs no end user for %j',
    async (goal) => {
      const { ask } = agentOn(await testCache());
      await ask(goal, reading(1));
      expect((await ask(goal, reading(1))).outcome).toBe('L1');
    },
  );

  it('replays a safe write on an exact repeat only', async () => {
    const { ask, executed } = agentOn(await testCache());
    await ask('Save draft 7', writing('save', 7, 'x'));
    expect((await ask('Save draft 7', writing('save', 7, 'x'))).outcome).toBe('L1');
    expect((await ask('Please save draft 7', writing('save', 7, 'x'))).outcome).toBe('miss');
    expect(executed).toEqual(['save', 'save']);
  });

  it.each([
    [{}, undefined, undefined, 2],
    [{}, 'k1', 'k2', 2],
    [{}, 'k1', undefined, 2],
    [{}, 'k1', 'k1', 1],
    [{ replayExternalWrites: true }, undefined, undefined, 1],
    [{ replayExternalWrites: true }, 'k1', 'k2', 2],
  ])('with %j and the keys %s and %s, an external write runs %i times', async (options, first, second, times) => {
    const { ask, executed } = agentOn(await testCache(), options);
    for (const idempotencyKey of [first, second])
      await ask('Restart web-1', writing('send', 1, 'up'), { idempotencyKey });
    expect(executed).toHaveLength(times);
  });

  it('expires soon, and sooner for a goal whose answer decays', async () => {
    const { ask } = agentOn(await testCache());
    const outcomes = async () => [
      (await ask(LOOK, reading(1))).outcome,
      (await ask('Is web-1 up right now?', reading(2))).outcome,
    ];
    vi.useFakeTimers({ toFake: ['Date'] });
    await outcomes();
    expect(await outcomes()).toEqual(['L1', 'L1']);
    vi.advanceTimersByTime(60_000);
    expect(await outcomes()).toEqual(['L1', 'miss']);
    vi.advanceTimersByTime(240_000);
    expect(await outcomes()).toEqual(['miss', 'miss']);
  });
});

describe('L2', () => {
  const plan = (ids) => async (tools) => {
    for (const id of ids) await tools.read({ id });
    return tools.send({ id: 'mail', value: ids });
  };

  it('serves recorded reads until the first divergence, and none after it', async () => {
    const { ask } = agentOn(await testCache(), { narrow: true });
    await ask('Mail the report', plan([1, 2, 3]));
    const { outcome, reason, steps } = await ask('Mail the report', plan([1, 9, 3]));
    expect([outcome, reason]).toEqual(['L2', 'diverged']);
    expect(steps.map(({ replayed }) => replayed)).toEqual([true, false, false, false]);
  });

  it('hands back at the write, and does not renew what it served', async () => {
    const { ask } = agentOn(await testCache(), { narrow: true });
    vi.useFakeTimers({ toFake: ['Date'] });
    await ask('Mail the report', plan([1]));
    vi.advanceTimersByTime(200_000);
    const second = await ask('Mail the report', plan([1]));
    expect(second).toMatchObject({
      outcome: 'L2',
      reason: 'side_effect',
      steps: [{ replayed: true }, { replayed: false }],
    });
    vi.advanceTimersByTime(101_000);
    expect((await ask('Mail the report', plan([1]))).outcome).toBe('miss');
  });

  it.each([false, true])('never serves a read that the run’s own write changed (resources: %s)', async (narrow) => {
    const { ask, world } = agentOn(await testCache(), { narrow });
    const increment = async (tools) => tools.send({ id: 'n', value: (await tools.read({ id: 'n' })) + 1 });
    await ask('Count a visit', increment);
    await ask('Count a visit', increment);
    expect(world.records.n).toBe(2);
  });
});

describe('failed runs', () => {
  it.each([
    ['throws', writing('save', 7, 'x')],
    ['is caught', (tools) => tools.save({ id: 7, value: 'x' }).catch(() => 'sorry')],
    ['is reported', (tools) => tools.trySave({ id: 7, value: 'x' }).then(() => 'done')],
  ])('a save that fails on a lock and %s really runs again', async (_how, plan) => {
    const { ask, world } = agentOn(await testCache());
    world.locked = true;
    await ask('Save draft 7', plan).catch(() => {});
    world.locked = false;
    await ask('Save draft 7', plan);
    expect(world.records).toEqual({ 7: 'x' });
  });

  it.each([new Date(0), new Map(), Number.NaN])('returns %s, and does not store it', async (value) => {
    const { ask } = agentOn(await testCache(), { world: { records: { 1: { value } } } });
    await ask(LOOK, reading(1));
    expect(await ask(LOOK, reading(1))).toMatchObject({ outcome: 'miss', output: { value } });
  });
});

it('replays nothing in shadow mode', async () => {
  const { ask } = agentOn(await testCache({ mode: 'shadow' }));
  await ask(LOOK, reading(1));
  expect(await ask(LOOK, reading(1))).toMatchObject({ outcome: 'miss', reason: 'shadow' });
});

it('does not store a run that an invalidation has overlapped', async () => {
  const cache = await testCache();
  const { ask } = agentOn(cache);
  await ask(LOOK, (tools) => tools.read({ id: 1 }).finally(() => cache.invalidate({ principal: 'acme' })));
  expect((await ask(LOOK, reading(1))).outcome).toBe('miss');
});

it('names a tool without an effect', async () => {
  const cache = await testCache();
  expect(() => cache.wrapAgent({ name: 'a', tools: { t: { run() {} } }, run() {} })).toThrow(/tools\.t\.effect/);
});
