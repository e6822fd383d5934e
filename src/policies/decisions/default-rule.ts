import { MOST_VOTERS } from '../../core/agent-options.js';
import type { Reason } from '../../core/reasons.js';
import { isPlainEnglish } from '../../text/term.js';
import { type Ruling, type VotingRules, vote } from '../voting.js';
import { isSupported, mismatch, type Situation } from './grounding.js';
import type { Witness } from './letter-case.js';
import type { Neighbour } from './record.js';
import { type Template, templateOf, wordsAround } from './template.js';

/** Scores that differ by less than this are equally close. */
const TIE = 0.02;

type Precedent = Neighbour & { template: Template };

/** Why a neighbour is about something else, so that it neither votes nor dissents. */
function exclusion(
  { entry, template }: Precedent,
  witnesses: readonly Witness[],
  situation: Situation,
): Reason | undefined {
  const { gate, asked } = situation;
  return (
    gate.vetoes(asked.text, entry.text)[0] ?? mismatch(template.values, gate.read(entry.text), situation, witnesses)
  );
}

function isContested(chosen: Precedent, others: readonly Precedent[]): boolean {
  return others.some(
    ({ similarity, template }) => similarity > chosen.similarity - TIE && template.action !== chosen.template.action,
  );
}

/**
 * Votes show what the model did for other words. A word that it has never been seen to pass over may be one more
 * argument, or call for another tool; and so may the lack of a word that it has always been given.
 */
function isAccountedFor({ template }: Precedent, all: readonly Precedent[], { asked }: Situation): boolean {
  const words = wordsAround(asked, template);
  const witnesses = all
    .map((other) => other.template)
    .filter(({ shape, action }) => shape === template.shape || action === template.action)
    .map((witness) => witness.words);
  const constant = template.words.filter((word) => witnesses.every((seen) => seen.includes(word)));
  const familiar = words.every((word) => witnesses.some((seen) => seen.includes(word)));
  return isPlainEnglish(asked) && familiar && constant.every((word) => words.includes(word));
}

/** One neighbour is enough where the gate finds that it asks the same, and none as close did otherwise. */
async function byGate(
  peers: readonly Precedent[],
  all: readonly Precedent[],
  situation: Situation,
): Promise<Ruling<Precedent> | undefined> {
  const { gate, asked, principal, profile } = situation;
  const choice = await gate.choose(
    asked.text,
    peers.map(({ entry }) => entry.text),
    principal,
    profile,
  );
  if ('reason' in choice) return undefined;
  const chosen = peers[choice.index] as Precedent;
  // Where like requests have needed a tool, an answer without one is in doubt however close it is.
  const skipsTool = chosen.record.calls.length === 0 && peers.some(({ record }) => record.calls.length > 0);
  if (skipsTool || isContested(chosen, peers)) return { reason: 'consensus:action_disagreement' };
  // The verifier learnt which words leave an answer the same. Such a word may still be an argument.
  const inDoubt = choice.stage === 'verifier' && chosen.record.calls.length > 0;
  return inDoubt && !isAccountedFor(chosen, all, situation) ? undefined : { winners: [chosen] };
}

/** These very words have always led to this tool, for other values too; and a peer has led to it for these values. */
function byTemplate(
  peers: readonly Precedent[],
  all: readonly Precedent[],
  { asked }: Situation,
  rules: VotingRules,
): Precedent | undefined {
  if (!isPlainEnglish(asked) || rules.templates === false) return undefined;
  const chosen = peers.find(({ template }) => {
    const words = wordsAround(asked, template).join();
    const twins = all.map((other) => other.template).filter((other) => other.words.join() === words);
    const unanimous = twins.every(({ shape }) => shape === template.shape);
    return words !== '' && unanimous && twins.some(({ action }) => action !== template.action);
  });
  const voters = peers.filter(({ similarity }) => similarity >= rules.minScore);
  return chosen && !isContested(chosen, voters) ? chosen : undefined;
}

function byVote(
  peers: readonly Precedent[],
  all: readonly Precedent[],
  situation: Situation,
  rules: VotingRules,
): Ruling<Precedent> {
  const ruling = vote(peers, ({ template }) => template.action, rules);
  if ('winners' in ruling) {
    const [best] = ruling.winners;
    return isAccountedFor(best, all, situation) ? ruling : { reason: 'consensus:unaccounted_term' };
  }
  const peer = ruling.reason === 'consensus:not_enough_candidates' && byTemplate(peers, all, situation, rules);
  return peer ? { winners: [peer] } : ruling;
}

/** Takes neighbours best first. The nearest ten that reach `floor` may be served; the rest only show what words do. */
export async function defaultRule(
  situation: Situation,
  neighbours: readonly Neighbour[],
  rules: VotingRules & { floor: number },
): Promise<Ruling<Neighbour>> {
  const all = neighbours.map((neighbour) => ({ ...neighbour, template: templateOf(neighbour, situation) }));
  const electorate = all.slice(0, MOST_VOTERS).filter(({ similarity }) => similarity >= rules.floor);
  const witnesses = all.map(({ entry, template }) => ({ text: entry.text, values: template.values }));
  const exclusions = electorate.map((neighbour) => exclusion(neighbour, witnesses, situation));
  const peers = electorate.filter((_, at) => !exclusions[at]);
  if (peers.length === 0) return { reason: exclusions[0] ?? 'cold' };

  const ruling = (await byGate(peers, all, situation)) ?? byVote(peers, all, situation, rules);
  const unsupported = 'winners' in ruling && !isSupported(ruling.winners[0].template.values, situation);
  return unsupported ? { reason: 'consensus:unsupported_argument' } : ruling;
}
