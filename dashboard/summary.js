/** @import { Overview } from '../src/proxy/admin/routes.js' */
/** @import { Child } from './dom.js' */
import { badge, element, fill, muted } from './dom.js';
import { compact, count, dollars, duration, moment, percent, sum } from './format.js';

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
const tile = (title, ...children) => element('article', 'card', element('h2', '', title), ...children);

/** @type {(value: string, aside?: string) => HTMLElement} */
const figure = (value, aside) => element('p', 'figure', value, aside && element('span', 'muted', aside));

/** @param {Overview} report */
function servedTile({ mode, traffic }) {
  const total = sum(Object.values(traffic));
  const served = traffic.exact + traffic.semantic + traffic.consensus + traffic.coalesced;
  return tile(
    mode === 'shadow' ? 'Would be served from the cache' : 'Served from the cache',
    figure(percent(total > 0 ? served / total : null)),
    muted(`${count(served)} of ${count(total)} requests`),
    muted(`${count(traffic.semantic)} of them by rewording, ${count(traffic.consensus)} by consensus`),
  );
}

/** @param {Overview} report */
function falseHitsTile({ mode, falseHits, falseHitsPerRequest: perRequest, noiseFloor }) {
  const title = 'False hits per semantic hit';
  const { value, low, high, k, n, unsure, worstCase } = falseHits;
  const howTo =
    mode === 'shadow'
      ? 'It is measured from the first would-be hit.'
      : 'Measure it with --mode shadow, or set audit.share.';
  const noise =
    noiseFloor.n > 0 &&
    muted(`Noise floor ${percent(noiseFloor.value)}: ${count(noiseFloor.k)} of ${count(noiseFloor.n)} repeats`);
  if (n === 0) return tile(title, figure(percent(null), 'nothing compared yet'), muted(howTo), noise);
  return tile(
    title,
    figure(percent(value), `95% interval ${percent(low)} to ${percent(high)}`),
    muted(`${count(k)} of ${count(n)} compared; ${percent(perRequest.value)} of all requests`),
    unsure > 0 && muted(`${count(unsure)} unsure: up to ${percent(worstCase)} if all are wrong`),
    noise,
  );
}

/** @param {Overview} report */
function savingsTile({ mode, savings }) {
  return tile(
    mode === 'shadow' ? 'Would be saved, net' : 'Saved, net',
    figure(dollars(savings.dollarsNet), `${compact(savings.tokensSaved - savings.tokensSpent)} tokens`),
    muted(`${dollars(savings.dollarsSaved)} saved, ${dollars(savings.dollarsSpent)} spent`),
    muted(`${count(savings.auditCalls)} audits, ${count(savings.judgeCalls)} calls to the judge`),
    savings.tokensUnpriced > 0 && muted(`${compact(savings.tokensUnpriced)} tokens have no price; add it under prices`),
  );
}

/** @param {Overview} report */
function latencyTile({ latency }) {
  const rows = {
    'Exact hit': latency.exact,
    'Semantic hit': latency.semantic,
    'Lookup of a miss': latency.miss,
    Model: latency.model,
  };
  const heads = ['p50', 'p99'].map((text) => Object.assign(element('th', '', text), { scope: 'col' }));
  const table = element(
    'table',
    '',
    element('tr', '', element('th', '', element('h2', '', 'Latency')), ...heads),
    ...Object.entries(rows).map(([name, { p50, p99 }]) =>
      element('tr', '', element('th', '', name), element('td', '', duration(p50)), element('td', '', duration(p99))),
    ),
  );
  return element('article', 'card', table);
}

/** @param {Overview} report */
function banners({ mode, traffic, processes }) {
  const base = new URL('.', location.href).href;
  return [
    sum(Object.values(traffic)) === 0 &&
      element(
        'p',
        'banner good',
        'No requests yet. Give an OpenAI client the base URL ',
        element('code', '', `${base}v1`),
        ', or an Anthropic client ',
        element('code', '', base),
        '. Meanwhile, try two prompts below.',
      ),
    mode === 'shadow' &&
      element(
        'p',
        'banner plain',
        'Shadow mode: every request goes to the model. This is what serving would have done.',
      ),
    processes.silent > 0 &&
      element('p', 'banner warn', `${processes.silent} of the processes did not answer, so these figures are short.`),
  ];
}

/** @param {Overview} report */
export function showSummary(report) {
  const { mode, health, entries, processes, since } = report;
  const others = processes.reporting > 1 ? ` · ${processes.reporting} processes` : '';
  fill(
    'status',
    muted(`${count(entries)} entries${others} · since ${moment(since)}`),
    badge('plain', mode === 'shadow' ? 'shadow mode' : 'serving'),
    health.status === 'ok' ? badge('good', 'healthy') : badge('bad', `failing: ${health.failing.join(', ')}`),
  );
  fill('banners', ...banners(report));
  fill('tiles', servedTile(report), falseHitsTile(report), savingsTile(report), latencyTile(report));
}
