import { expect, it } from 'vitest';
import { chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';

it('counts each request once, under labels that no request can choose', async () => {
  const proxy = await testProxy();
  const chosen = { extra: { model: 'chosen-model' }, headers: { 'x-cache-namespace': 'chosen-namespace' } };
  for (const prompt of ['turn on autosave', 'turn on autosave', 'turn off autosave'])
    await proxy.ask(chat, prompt, chosen);
  await proxy.ask(chat, 'turn on autosave', { key: null });

  // Scraped twice, since a scrape must not change what the next one reads.
  await fetch(`${proxy.url}/metrics`);
  const text = await (await fetch(`${proxy.url}/metrics`)).text();
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'vetocache_requests_total{result="hit"} 1',
      'vetocache_requests_total{result="miss"} 2',
      'vetocache_requests_total{result="bypass"} 1',
      'vetocache_served_total{reason="exact"} 1',
      'vetocache_refusals_total{reason="veto:polarity"} 1',
      'vetocache_refusals_total{reason="no_credential"} 1',
      'vetocache_upstream_calls_total 3',
      'vetocache_lookup_duration_seconds_count 3',
      'vetocache_stage_duration_seconds_count{stage="gate"} 1',
      'vetocache_entries 2',
    ]),
  );
  expect(text).not.toContain('chosen');
});
