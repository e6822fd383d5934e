/** @import { Overview } from '../src/proxy/admin/routes.js' */
import { badge, element, fill, muted } from './dom.js';
import { moment, plural, sum } from './format.js';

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
      element(
        'p',
        'banner warn',
        `${plural(processes.silent, 'process', 'processes')} did not answer, so these figures are short.`,
      ),
  ];
}

/** @param {Overview} report */
const condition = ({ mode, health }) => [
  badge('plain', mode === 'shadow' ? 'shadow mode' : 'serving'),
  health.status === 'ok' ? badge('good', 'healthy') : badge('bad', `failing: ${health.failing.join(', ')}`),
];

/** @type {(report: Overview, old: boolean) => void} */
export function showStatus(report, old) {
  const { entries, processes, since } = report;
  const others = processes.reporting > 1 ? ` · ${processes.reporting} processes` : '';
  fill(
    'status',
    muted(`${plural(entries, 'entry', 'entries')}${others} · counting since ${moment(since)}`),
    ...(old ? [badge('bad', 'no contact')] : condition(report)),
  );
  fill('banners', ...banners(report));
}
