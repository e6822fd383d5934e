/** @import { Invalidated } from '../src/library/invalidate.js' */
import { admin } from './api.js';
import { releaseBlocked } from './blocked.js';
import { releaseDecisions } from './decisions.js';
import { element, fill, onSubmit } from './dom.js';
import { releaseEntries } from './entries.js';
import { plural } from './format.js';
import { state } from './state.js';

export function setUpErasure() {
  onSubmit('erase', async ({ user = '', principal }) => {
    fill('erased');
    const where = principal ? `for the tenant ${principal}` : 'for every tenant';
    if (!confirm(`Erase “${user}” ${where}? This cannot be undone.`)) return;
    /** @type {Invalidated} */
    const { deleted, advice } = await admin('invalidate', { user, principal: principal || undefined });
    const records = plural(deleted, 'entry or verdict', 'entries and verdicts');
    const outcome =
      deleted > 0
        ? `Erased “${user}” ${where}: ${records}, and their rows of the log.`
        : `No entry or verdict names “${user}” ${where}; the name must match exactly. Any rows of the log are erased.`;
    fill('erased', element('p', '', outcome), advice && element('p', 'banner warn', `Not complete: ${advice}`));
    // Rows that are being held still must not go on showing the user's words.
    await Promise.all([state.report, state.decisions, state.entries, state.blocked].map((source) => source.refresh()));
    for (const release of [releaseDecisions, releaseEntries, releaseBlocked]) release();
  });
}
