import { expect, it } from 'vitest';
import { loadLog } from '../../../src/evaluate/traffic/log.js';
import { scratchFile } from '../support.js';

const load = (...times) =>
  loadLog(scratchFile('log.csv', ['prompt,time', ...times.map((time) => `Why?,${time}`)].join('\n')), false);

it.each([
  ['46082.5', 'serial date'],
  ['1772357400000000', 'microseconds'],
  ['1772357400000000000', 'nanoseconds'],
  ['1.77236E+12', 'rounded'],
  ['20260301093000', 'years 2000 to 2099'],
  ['0001-01-01T00:00:00Z', 'years 2000 to 2099'],
  ['2026-02-30', 'no valid time'],
])('refuses the time %s, saying "%s"', async (time, cause) => {
  await expect(load(time)).rejects.toThrow(new RegExp(`line 2: time: .*${cause}`));
});

it('reads seconds, milliseconds and ISO times on one clock, and states their span', async () => {
  const { source, requests } = await load('1772357400', '1772357460000', '2026-03-01T12:00:00+01:00');
  expect(requests.map(({ seconds }) => seconds)).toEqual([0, 60, 5400]);
  expect(source).toContain('(1.5 hours from 2026-03-01T09:30:00Z)');
});
