/** @import { Overview } from '../src/proxy/admin/routes.js' */
import { showAdvice } from './advice.js';
import { AdminError, admin, hasToken, keepToken } from './api.js';
import { showConsensus } from './consensus.js';
import { setUpDecisions, showDecisions } from './decisions.js';
import { byId, onSubmit, showProblem, tabs } from './dom.js';
import { showNamespaces } from './namespaces.js';
import { showSummary } from './summary.js';
import { setUpTools, showEntries } from './tools.js';
import { showReasons, showTraffic } from './traffic.js';

const REFRESH_EVERY_MS = 2000;

let span = 0;
let failing = false;

async function showReport() {
  /** @type {Overview} */
  const report = await admin('report');
  showSummary(report);
  showTraffic(report, span);
  showReasons(report);
  showNamespaces(report, showReport);
  showConsensus(report);
  showAdvice(report);
}

async function refresh() {
  await Promise.all([showReport(), showDecisions()]);
  if (!byId('board').hidden) return;
  byId('board').hidden = false;
  byId('sign-in').hidden = true;
  await showEntries({});
}

/** @param {unknown} error */
const isWrongToken = (error) => error instanceof AdminError && error.status === 401;

async function poll() {
  try {
    if (!document.hidden && byId('sign-in').hidden) {
      await refresh();
      if (failing) showProblem(undefined);
      failing = false;
    }
  } catch (error) {
    failing = true;
    if (isWrongToken(error)) [byId('board').hidden, byId('sign-in').hidden] = [true, false];
    showProblem(isWrongToken(error) ? hasToken() && new Error('That is not the admin token.') : error);
  }
  setTimeout(poll, REFRESH_EVERY_MS);
}

// A link may bring the token in its fragment, which a browser never sends.
if (location.hash.startsWith('#token=')) {
  keepToken(decodeURIComponent(location.hash.slice('#token='.length)));
  history.replaceState(null, '', location.pathname);
}
onSubmit('sign-in', async ({ token = '' }) => {
  keepToken(token);
  await refresh().catch((error) => {
    throw isWrongToken(error) ? new Error('That is not the admin token.') : error;
  });
});
tabs('spans', { '2 minutes': 0, Hour: 1, Day: 2 }, (chosen) => {
  span = chosen;
  return showReport();
});
setUpDecisions();
setUpTools();
poll();
