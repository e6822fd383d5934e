import { ELECTORATE } from '../../core/agent-options.js';
import type { Reason } from '../../core/reasons.js';
import { actionKey, toolsKey, valuesOf } from './action.js';
import { isSupported, mismatch, type Situation } from './grounding.js';
import { type Neighbour, type Ruling, type VotingRules, vote } from './vote.js';
import { residue, statementOf } from './wording.js';

/** Scores that differ by less than this are equally close. */
const TIE = 0.02;

const actionOf = ({ record }: Neighbour): string => actionKey(record.calls);

/** Why a neighbour is about something else, so that it neither votes nor dissents. */
function exclusion({ entry, record }: Neighbour, situation: Situation): Reason | undefined {
  const { judge, asked } = situation;
  return judge.vetoes(asked.text, entry.text)[0] ?? mismatch(valuesOf(record.calls), judge.read(entry.text), situation);
}

function wordsOf({ entry, record }: Neighbour, { judge }: Situation): string[] {
  return residue(judge.read(entry.text), valuesOf(record.calls)).map(({ key }) => key);
}

/** Whether a neighbour shows that its other words lead to `winner`'s tools, and to none of their arguments. */
function isWitness(neighbour: Neighbour, winner: Neighbour, { judge }: Situation): boolean {
  if (toolsKey(neighbour.record.calls) !== toolsKey(winner.record.calls)) return false;
  const unstated = ({ entry, record }: Neighbour): string =>
    JSON.stringify(valuesOf(record.calls).filter((value) => !statementOf(value, judge.read(entry.text))));
  return actionOf(neighbour) === actionOf(winner) || unstated(neighbour) === unstated(winner);
}

/**
 * Votes show what the model did for other words. A word that it has never been seen to pass over may be one more
 * argument, or call for another tool; and so may the lack of a word that it has always been given.
 */
function isAccountedFor(winner: Neighbour, neighbours: readonly Neighbour[], situation: Situation): boolean {
  if (situation.asked.surfaceOnly) return false;
  const asked = residue(situation.asked, valuesOf(winner.record.calls)).map(({ key }) => key);
  const witnesses = neighbours
    .filter((neighbour) => isWitness(neighbour, winner, situation))
    .map((witness) => wordsOf(witness, situation));
  const seen = new Set(witnesses.flat());
  const constant = [...seen].filter((word) => witnesses.every((words) => words.includes(word)));
  return asked.every((word) => seen.has(word)) && constant.every((word) => asked.includes(word));
}

/** One neighbour is enough where the gate finds that it asks the same, and none as close did otherwise. */
async function byGate(peers: readonly Neighbour[], { judge, asked }: Situation): Promise<Ruling | undefined> {
  const texts = peers.map(({ entry, similarity }) => ({ text: entry.text, similarity }));
  const choice = await judge.choose(asked.text, texts);
  const chosen = 'index' in choice ? peers[choice.index] : undefined;
  if (!chosen) return undefined;
  const close = peers.filter(({ similarity }) => similarity > chosen.similarity - TIE);
  if (close.some((peer) => actionOf(peer) !== actionOf(chosen))) return { reason: 'consensus:action_disagreement' };
  return { winners: [chosen] };
}

function byVote(
  peers: readonly Neighbour[],
  all: readonly Neighbour[],
  situation: Situation,
  rules: VotingRules,
): Ruling {
  const ruling = vote(peers, actionOf, rules);
  const winner = 'winners' in ruling && ruling.winners[0];
  return winner && !isAccountedFor(winner, all, situation) ? { reason: 'consensus:unaccounted_term' } : ruling;
}

/** Takes at least one neighbour, best first. The nearest ten vote; the rest only show which words are harmless. */
export async function defaultRule(
  situation: Situation,
  neighbours: readonly Neighbour[],
  rules: VotingRules,
): Promise<Ruling> {
  const electorate = neighbours.slice(0, ELECTORATE);
  const exclusions = electorate.map((neighbour) => exclusion(neighbour, situation));
  const peers = electorate.filter((_, at) => !exclusions[at]);
  if (peers.length === 0) return { reason: exclusions[0] ?? 'cold' };

  const ruling = (await byGate(peers, situation)) ?? byVote(peers, neighbours, situation, rules);
  const winner = 'winners' in ruling && ruling.winners[0];
  if (winner && !isSupported(valuesOf(winner.record.calls), situation))
    return { reason: 'consensus:unsupported_argument' };
  return ruling;
}
