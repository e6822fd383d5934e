/** @import { Overview } from '../src/proxy/admin/routes.js' */
import { element, empty, fill, muted } from './dom.js';
import { count, plural, sum } from './format.js';
import { reasonInWords } from './words.js';

const MOST_SPLITS = 3;
/** A reason is worth advice at this share of the requests, and a field at this share of the worst one's misses. */
const NOTABLE_SHARE = 0.1;

/** @type {Partial<Record<keyof Overview['reasons'], string>>} */
const BY_REASON = {
  no_credential: 'Requests without a key are not cached. For an upstream that needs none, set `--principal`.',
  no_end_user: '`endUser.required` is set, and these requests name no end user.',
  no_cache: 'These requests were sent with `Cache-Control: no-cache`.',
  volatile: 'Answers to these questions decay. `--volatility ttl` keeps them for a short time.',
  expired: 'The answer was there, but its time was up. Raise `--ttl`.',
  token_limit: "The stored answer is longer than these requests' token limit.",
  server_state: 'These requests refer to something that the provider holds, such as a stored response or a file.',
  verifier_unavailable: 'The verifier failed or was too busy, so only repeats and the slightest rewordings could hit.',
  embedder_unavailable: 'The embedder failed or was too busy, so only exact repeats could hit.',
  'veto:unexplained':
    'These rewordings could not be shown harmless. Add your terms to `vocabulary`, or try `--profile balanced`.',
};

/** @param {string} text Settings stand in backticks. */
const withCode = (text) =>
  element('p', '', ...text.split('`').map((part, at) => (at % 2 ? element('code', '', part) : part)));

/** @type {(name: string, evidence: string) => HTMLElement} */
const heading = (name, evidence) => element('div', 'row', element('b', '', name), muted(evidence));

/** @param {Overview} report */
export function showAdvice({ scopeSplits, reasons, traffic }) {
  const worst = Math.max(...scopeSplits.map(({ misses }) => misses));
  const notable = scopeSplits.filter(({ misses }) => misses >= NOTABLE_SHARE * worst);
  const splits = notable
    .slice(0, MOST_SPLITS)
    .map(({ field, cause, misses, repeats, advice, examples, setting }) =>
      element(
        'div',
        'item',
        heading(
          cause ? `${field}: ${cause.replace('_', ' ')}` : field,
          `${plural(misses, 'miss', 'misses')}, ${count(repeats)} asked before`,
        ),
        examples && muted(`“${examples[0]}”, then “${examples[1]}”`),
        withCode(advice),
        setting && element('pre', '', JSON.stringify(setting)),
      ),
    );
  const least = Math.max(1, NOTABLE_SHARE * sum(Object.values(traffic)));
  const others = Object.entries(BY_REASON).flatMap(([reason, advice]) => {
    const times = reasons[/** @type {keyof typeof reasons} */ (reason)] ?? 0;
    return times >= least
      ? element('div', 'item', heading(reasonInWords(reason), plural(times, 'request')), withCode(advice))
      : [];
  });
  const nothing = splits.length + others.length === 0;
  fill('advice', ...splits, ...others, nothing && empty('No field or setting has been seen to cost hits.'));
}
