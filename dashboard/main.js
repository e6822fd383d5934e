import { showAdvice } from './advice.js';
import { hasToken, keepToken } from './api.js';
import { showBlocked } from './blocked.js';
import { showConsensus } from './consensus.js';
import { setUpDecisions, showDecisions } from './decisions.js';
import { byId, fill, onSubmit, tabs } from './dom.js';
import { setUpEntries, showEntries } from './entries.js';
import { setUpErasure } from './erase.js';
import { setUpExplanation } from './explain.js';
import { clock } from './format.js';
import { showNamespaces } from './namespaces.js';
import { changed, choices, onChange, refreshAll, state } from './state.js';
import { showStatus } from './status.js';
import { showTiles } from './tiles.js';
import { showReasons, showTraffic } from './traffic.js';

function problemInWords() {
  const { value, problem, heardAt } = state.report;
  if (state.locked) return hasToken() && 'That is not the admin token.';
  return problem && (value ? `${problem} These figures are old, from ${clock(heardAt)}.` : problem);
}

function draw() {
  const report = state.locked ? undefined : state.report.value;
  const problem = problemInWords();
  byId('problem').hidden = !problem;
  fill('problem', problem);
  byId('sign-in').hidden = !state.locked;
  byId('board').hidden = !report;
  byId('status').hidden = !report;
  byId('board').classList.toggle('old', Boolean(problem));
  if (!report) return;
  showStatus(report, Boolean(problem));
  showTiles(report, state.decisions.value?.waiting);
  showTraffic(report, choices.span);
  showReasons(report);
  showNamespaces(report);
  showConsensus(report);
  showAdvice(report);
  showDecisions();
  showEntries();
  showBlocked();
}

// A link may bring the token in its fragment, which a browser never sends.
if (location.hash.startsWith('#token=')) {
  keepToken(decodeURIComponent(location.hash.slice('#token='.length)));
  history.replaceState(null, '', location.pathname);
}
onSubmit('sign-in', ({ token = '' }) => {
  keepToken(token);
  state.locked = false;
  state.report.value = undefined;
  return refreshAll();
});
tabs('spans', { '2 minutes': 0, Hour: 1, Day: 2 }, (span) => {
  choices.span = span;
  changed();
});
setUpDecisions();
setUpEntries();
setUpErasure();
setUpExplanation();
onChange(draw);
document.addEventListener('visibilitychange', () => refreshAll());
refreshAll();
