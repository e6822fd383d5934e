import { expect, it } from 'vitest';
import { effectsOfMcpTools } from '../../src/index.js';
import { testCache } from '../audit/support.js';

const HARMLESS_WRITE = { idempotentHint: true, destructiveHint: false, openWorldHint: false };

it.each([
  [{ readOnlyHint: true }, 'read'],
  [{ readOnlyHint: true, openWorldHint: true, title: 'Search' }, 'read'],
  [{ readOnlyHint: true, destructiveHint: true }, 'external_write'],
  [HARMLESS_WRITE, 'replay_safe_write'],
  [{ ...HARMLESS_WRITE, idempotentHint: undefined }, 'external_write'],
  [{ ...HARMLESS_WRITE, destructiveHint: undefined }, 'external_write'],
  [{ ...HARMLESS_WRITE, openWorldHint: undefined }, 'external_write'],
  [{ readOnlyHint: false }, 'external_write'],
  [{ title: 'Read a file' }, undefined],
  [{ readOnlyHint: null }, undefined],
  [undefined, undefined],
])('takes %j for %s', (annotations, effect) => {
  const effects = effectsOfMcpTools([{ name: 'tool', inputSchema: { type: 'object' }, annotations }]);
  expect(effects).toStrictEqual(effect ? { tool: effect } : {});
});

it('lets the more dangerous of two tools with one name decide', () => {
  const named = (...hints) => effectsOfMcpTools(hints.map((annotations) => ({ name: 'sync', annotations })));
  expect(named({ destructiveHint: true }, { readOnlyHint: true })).toEqual({ sync: 'external_write' });
  expect(named(undefined, { readOnlyHint: true })).toEqual({});
});

it.each([[{ tools: [] }], [[{}]], [[{ name: 'find', annotations: { readOnlyHint: 'false' } }]]])(
  'refuses %j',
  (list) => {
    expect(() => effectsOfMcpTools(list)).toThrow(expect.objectContaining({ code: 'INVALID_OPTIONS' }));
  },
);

it('has a read replayed, and not a tool without hints', async () => {
  const listed = [{ name: 'find_order', annotations: { readOnlyHint: true } }, { name: 'cancel_order' }];
  const { cache } = await testCache({ tools: effectsOfMcpTools(listed) });
  const twice = async (prompt, tool) => {
    const decide = () =>
      cache.decide({ principal: 'acme', prompt, tools: listed }, () => ({ calls: [{ tool, args: { id: 17 } }] }));
    await decide();
    return (await decide()).status;
  };
  expect(await twice('Find order 17', 'find_order')).toBe('HIT');
  expect(await twice('Cancel order 17', 'cancel_order')).toBe('MISS');
});
