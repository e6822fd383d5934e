/** @import { Overview } from '../src/proxy/admin/routes.js' */
import { element, empty, fill, muted } from './dom.js';
import { clock, count, moment, plural, sum } from './format.js';
import { OUTCOMES as NAMES, reasonInWords } from './words.js';

const OUTCOMES = /** @type {(keyof typeof NAMES)[]} */ (Object.keys(NAMES));
const SERVED = ['exact', 'semantic', 'consensus', 'in_flight'];

/** @type {(className: string, side: 'width' | 'height', share: number) => HTMLElement} */
function bar(className, side, share) {
  const made = element('div', `fill ${className}`);
  made.style[side] = `${100 * share}%`;
  return made;
}

/** @type {(report: Overview, span: number) => void} */
export function showTraffic({ overTime }, span) {
  const { stepSeconds, steps } = /** @type {Overview['overTime'][number]} */ (overTime[span]);
  const peak = Math.max(1, ...steps.map((step) => sum(OUTCOMES.map((outcome) => step[outcome]))));
  const columns = steps.map((step) => {
    const seen = OUTCOMES.filter((outcome) => step[outcome] > 0);
    const column = element('div', 'column', ...seen.map((outcome) => bar(outcome, 'height', step[outcome] / peak)));
    column.title = [clock(step.time), ...seen.map((outcome) => `${NAMES[outcome]}: ${count(step[outcome])}`)].join(
      '\n',
    );
    return column;
  });
  const legend = OUTCOMES.map((outcome) => {
    const total = element('b', '', count(sum(steps.map((step) => step[outcome]))));
    return element('span', '', element('i', `swatch fill ${outcome}`), `${NAMES[outcome]} `, total);
  });
  const step = stepSeconds < 60 ? `${stepSeconds} s` : `${stepSeconds / 60} min`;
  const start = (stepSeconds > 60 ? moment : clock)(steps[0]?.time ?? 0);
  fill(
    'traffic',
    muted(`Up to ${plural(peak, 'request')} in ${step}`),
    element('div', 'chart', ...columns),
    element('div', 'ends', muted(start), muted('now')),
    element('div', 'row legend', muted('In this span only:'), ...legend),
  );
}

/** @param {Overview} report */
export function showReasons({ reasons }) {
  const ranked = Object.entries(reasons)
    .filter(([reason]) => !SERVED.includes(reason))
    .sort(([, a], [, b]) => b - a);
  const most = ranked[0]?.[1] ?? 1;
  const rows = ranked.map(([reason, times]) => {
    const share = bar(/:|wrong|budget/.test(reason) ? 'refused' : 'cold', 'width', times / most);
    const name = element('span', '', `${reasonInWords(reason)} `, element('code', 'muted', reason));
    return element('div', 'reason', name, share, element('span', '', count(times)));
  });
  fill('reasons', ...rows, rows.length === 0 && empty('Every miss, refusal and bypass is counted here.'));
}
