import type { ToolCall } from '../../core/request.js';
import { isPlainEnglish } from '../../text/term.js';
import { type VotingRules, vote } from '../voting.js';
import { argumentsOf, toolsKey, valuesOf } from './action.js';
import type { Situation } from './grounding.js';
import type { Neighbour } from './record.js';
import { isSpecific, residue } from './wording.js';

/** The call that a like request led to, as a template for the present one. */
export type Guide = ToolCall;

/** The model will not see its other tools, so the request may differ from the voters' in its values alone. */
export function guideFrom(
  neighbours: readonly Neighbour[],
  { asked, gate }: Situation,
  rules: VotingRules,
): Guide | undefined {
  const ruling = vote(neighbours, ({ record }) => toolsKey(record.calls), rules);
  const [best] = 'winners' in ruling ? ruling.winners : [];
  const [call, another] = best?.record.calls ?? [];
  if (!('winners' in ruling) || !call || another || !isPlainEnglish(asked)) return undefined;
  const seen = ruling.winners.flatMap(({ entry, record }) => residue(gate.read(entry.text), valuesOf(record.calls)));
  const known = new Set(seen.map(({ key }) => key));
  const familiar = residue(asked, []).every((term) => isSpecific(term) || known.has(term.key));
  return familiar ? call : undefined;
}

/** What a guided request tells the model. It shows the template's fields and none of its values, which are another's. */
export function hintFor(guide: Guide): string {
  const fields = JSON.stringify(Object.keys(argumentsOf(guide)));
  return `Requests like this one led to a call to ${guide.name} with the fields ${fields}. Make that call with the values that this request needs. If the tool does not serve it, call nothing.`;
}
