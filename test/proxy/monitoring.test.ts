import { readFileSync } from 'node:fs';
import { parser } from '@prometheus-io/lezer-promql';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../../src/core/package-path.js';
import { chat } from '../support/apis.js';
import { testProxy } from '../support/proxy.js';
import { latch } from '../support/upstream.js';

const read = (name) => readFileSync(packagePath('monitoring', name), 'utf8');
const QUERIES: string[] = [
  ...JSON.parse(read('grafana-dashboard.json')).panels.flatMap(({ targets }) => targets),
  ...parse(read('alerts.yaml')).groups.flatMap(({ rules }) => rules),
].map(({ expr }) => expr.replace(/\$__\w+/g, '5m'));
const QUESTION = 'What is the capital of Peru?';

/** What a query names that none of the series has. Prometheus adds `job` itself. */
function faultsIn(query, series) {
  const faults = [];
  const textOf = (node) => query.slice(node.from, node.to);
  const [selected, grouped] = [[], []];
  parser.parse(query).iterate({
    enter({ node, type }) {
      if (type.isError) faults.push('syntax');
      if (type.name === 'GroupingLabels') grouped.push(...node.getChildren('LabelName').map(textOf));
      if (type.name !== 'VectorSelector') return;
      const name = textOf(node.getChild('Identifier'));
      const named = series.filter((each) => each.name === name);
      if (named.length === 0) faults.push(name);
      selected.push(...named);
      for (const matcher of node.getChild('LabelMatchers')?.getChildren('UnquotedLabelMatcher') ?? []) {
        const label = textOf(matcher.getChild('LabelName'));
        for (const value of label === 'job' ? [] : JSON.parse(textOf(matcher.getChild('StringLiteral'))).split('|'))
          if (!named.some(({ labels }) => label in labels && new RegExp(`^${value}$`).test(labels[label])))
            faults.push(`${label}=${value}`);
      }
    },
  });
  return [...faults, ...grouped.filter((label) => label !== 'job' && !selected.some(({ labels }) => label in labels))];
}

it('ships only queries whose metrics, labels and values exist', async () => {
  const proxy = await testProxy();
  for (const prompt of [QUESTION, 'What is the capital of Chile?']) await proxy.ask(chat, prompt);
  const text = await (await fetch(`${proxy.url}/metrics`)).text();
  const series = [...text.matchAll(/^(\w+)(\{.*\})? /gm)].map(([, name, labels = '']) => ({
    name,
    labels: Object.fromEntries([...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, ...pair]) => pair)),
  }));
  expect(QUERIES.length).toBeGreaterThan(20);
  expect(QUERIES.flatMap((query) => faultsIn(query, series))).toEqual([]);
  const wrong = 'sum by (kind) (vetocache_requests_total{result=~"hit|hot"} / vetocache_nothing';
  expect(faultsIn(wrong, series)).toEqual(['result=hot', 'vetocache_nothing', 'syntax', 'kind']);
});

it("counts upstream's responses by status, and times them", async () => {
  const proxy = await testProxy({ upstreamTimeoutMs: 1000 });
  const never = latch();
  proxy.upstream.next({ status: 418, json: {} }, { raw: (response) => response.destroy() }, { before: never.promise });
  for (let count = 0; count < 5; count++) await proxy.ask(chat, QUESTION);
  never.open();
  for (const status of ['418', 'failed', 'timeout', '200'])
    expect(await proxy.metric(`vetocache_upstream_responses_total{status="${status}"}`), status).toBe(1);
  expect(await proxy.metric('vetocache_upstream_duration_seconds_count')).toBe(2);
});
