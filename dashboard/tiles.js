/** @import { Overview } from '../src/proxy/admin/routes.js' */
/** @import { Child } from './dom.js' */
import { element, fill, muted } from './dom.js';
import { compact, count, dollars, duration, falseShare, percent, plural, sum } from './format.js';

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
const tile = (title, ...children) => element('article', 'card', element('h2', '', title), ...children);

/** @type {(value: string, aside?: string) => HTMLElement} */
const figure = (value, aside) => element('p', 'figure', value, aside && element('span', 'muted', aside));

/** @param {Overview} report */
function servedTile({ mode, traffic, shadow }) {
  const total = sum(Object.values(traffic));
  const served = traffic.exact + traffic.semantic + traffic.consensus + traffic.coalesced;
  return tile(
    mode === 'shadow' ? 'Would be served from the cache' : 'Served from the cache',
    figure(percent(total > 0 ? served / total : null)),
    muted(`${count(served)} of ${plural(total, 'request')}`),
    muted(
      `${count(traffic.semantic + traffic.consensus)} of them semantic: the answer was made for a question in other words`,
    ),
    mode === 'serve' &&
      shadow.requests > 0 &&
      muted(`${plural(shadow.requests, 'request')} in shadow mode counted as serving would have gone`),
  );
}

/** @type {(rate: Overview['falseHits'], waiting: number | undefined) => HTMLElement[]} */
function falseHitsFigure(rate, waiting) {
  const { low, high, k, n, unsure, worstCase } = rate;
  if (unsure === n) {
    const why = `${plural(n, 'hit was', 'hits were')} compared with a fresh answer, and none could be decided.`;
    const shown = figure(waiting ? `Not known yet: ${count(waiting)} to review` : 'Not known yet');
    shown.classList.add('words');
    return [shown, muted(why, Boolean(waiting) && waiting !== n && ' Review takes each pair of questions once.')];
  }
  return [
    figure(falseShare(rate)),
    muted(`${count(k)} wrong of ${count(n)} compared`, unsure > 0 && `; ${count(unsure)} unsure`),
    muted(`95% interval: ${percent(low)} to ${percent(unsure > 0 ? worstCase : high)}`),
  ];
}

/** @type {(report: Overview, waiting: number | undefined) => HTMLElement} */
function falseHitsTile({ mode, falseHits, falseHitsPerRequest: perRequest, noiseFloor }, waiting) {
  const title = 'False hits per semantic hit';
  const howTo =
    mode === 'shadow'
      ? 'It is measured from the first would-be hit.'
      : 'Measure it with --mode shadow, or set audit.share.';
  const noise =
    noiseFloor.n > 0 &&
    muted(`The model contradicted itself on ${count(noiseFloor.k)} of ${plural(noiseFloor.n, 'exact repeat')}`);
  if (falseHits.n === 0) return tile(title, figure(percent(null), 'nothing compared yet'), muted(howTo), noise);
  const overall = `${falseHits.unsure > 0 ? 'At least' : 'About'} ${percent(perRequest.value)} of all requests`;
  return tile(title, ...falseHitsFigure(falseHits, waiting), falseHits.k > 0 && muted(overall), noise);
}

/** @param {Overview['savings']} savings */
const priceGap = ({ unpricedModels }) =>
  unpricedModels.length > 0
    ? `No price is known for ${unpricedModels.join(', ')}. Set it under the option prices.`
    : 'The provider did not count the tokens.';

/** @param {Overview} report */
function savingsTile({ mode, savings, shadow }) {
  const { pricing, hitsUnpriced, tokensSaved, tokensSpent, dollarsSaved, dollarsSpent, dollarsNet } = savings;
  const title = mode === 'shadow' ? 'Would be saved, net' : 'Saved, net';
  const tokens = tokensSaved + tokensSpent > 0 ? `${compact(tokensSaved - tokensSpent)} tokens` : undefined;
  const calls =
    savings.auditCalls + savings.judgeCalls > 0 &&
    muted(`${plural(savings.auditCalls, 'audit')}, ${plural(savings.judgeCalls, 'call')} to the judge`);
  const spent = dollarsSpent > 0 && `${dollars(dollarsSpent)} spent`;
  if (pricing === 'unpriced')
    return tile(title, figure('Unpriced', tokens), muted(priceGap(savings)), spent && muted(spent), calls);
  if (savings.hitsPriced === 0 && !spent) return tile(title, figure(dollars(null), 'no hit yet'), calls);
  const leftOut = hitsUnpriced > 0 && `${plural(hitsUnpriced, 'unpriced hit is', 'unpriced hits are')} left out. `;
  return tile(
    title,
    figure(dollars(dollarsNet), tokens),
    muted(`${dollars(dollarsSaved)} saved`, spent && `, ${spent}`),
    mode === 'serve' &&
      shadow.dollarsSaved > 0 &&
      muted(`${dollars(shadow.dollarsSaved)} of it is what shadow mode would have saved`),
    calls,
    pricing === 'partial' && muted(leftOut, priceGap(savings)),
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
  const heads = ['median', '99%'].map((text) => Object.assign(element('th', '', text), { scope: 'col' }));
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

/** @type {(report: Overview, waiting: number | undefined) => void} */
export function showTiles(report, waiting) {
  fill('tiles', servedTile(report), falseHitsTile(report, waiting), savingsTile(report), latencyTile(report));
}
