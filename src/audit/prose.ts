import type { Agreement } from '../core/audit-options.js';
import type { Gate } from '../gate/gate.js';
import { isContent, isPlainEnglish, type Term } from '../text/term.js';
import { anyOf } from '../text/word-lists.js';

export interface Finding {
  agreement: Agreement;
  why: string;
}

export interface Exchange<Answer = string> {
  question: string;
  answer: Answer;
}

/** Lets other work have the event loop. */
export type Pause = () => Promise<unknown>;

/** How much of an answer is read. */
const REACH = 4000;
/** The shares of their content that two answers, or two sentences, have in common. */
const OVERLAP = { unrelated: 0.05, same: 0.5, sameDespiteEcho: 0.7, aligned: 0.5, parallel: 0.75 };

const FACTS: ReadonlySet<Term['role']> = new Set(['number', 'name', 'literal', 'time']);
const PREAMBLE = new RegExp(`^${anyOf('acknowledgements')}[!.,]\\s+`, 'i');
const EXAMPLE = new RegExp(`\\b${anyOf('example markers')}(?!\\w)`, 'i');
const ESTIMATE = new RegExp(`\\b${anyOf('estimate markers')}\\b|~|\\d ?(?:-|–|to) ?\\d`, 'i');

const different = (why: string): Finding => ({ agreement: 'different', why });
const unsure = (why: string): Finding => ({ agreement: 'unsure', why });

const keyOf = ({ key }: Term): string => key.toLowerCase();
const keysOf = (terms: readonly Term[]): Set<string> => new Set(terms.filter(isContent).map(keyOf));
const minus = (a: Set<string>, b: Set<string>): Set<string> => new Set([...a].filter((key) => !b.has(key)));

function overlap(a: Set<string>, b: Set<string>): number {
  return a.size + b.size === 0 ? 1 : (2 * (a.size - minus(a, b).size)) / (a.size + b.size);
}

interface Sentence {
  text: string;
  terms: Term[];
}

/** An exchange, read. Its first sentence is taken to hold the answer, and the rest to elaborate. */
interface Side {
  question: string;
  asked: Set<string>;
  sentences: Sentence[];
  keys: Set<string>;
  /** Too long, code, or in a language that the gate cannot read. */
  opaque: boolean;
}

function readSide(gate: Gate, { question, answer }: Exchange): Side {
  const plain = answer
    .slice(0, REACH)
    .trim()
    .replace(PREAMBLE, '')
    .replace(/^[ \t]*(?:#+|[-*•]|\d+[.)])[ \t]+|\*\*/gm, '');
  const reading = gate.read(plain);
  const { terms } = reading;
  const sentences = [...plain.matchAll(/\S.*?(?:[.!?](?=\s+[^\s\p{Ll}])|$)/gmu)].map(({ 0: text, index }) => ({
    text,
    terms: terms.filter(({ start }) => start >= index && start < index + text.length),
  }));
  const opaque = answer.length > REACH || !isPlainEnglish(reading) || answer.includes('```');
  const short = question.slice(0, REACH);
  return { question: short, asked: keysOf(gate.read(short).terms), sentences, keys: keysOf(terms), opaque };
}

function yesOrNo({ sentences }: Side): string | undefined {
  return /^(yes|no)(?:[,.!:;]| [-–—]|$)/i.exec(sentences[0]?.text ?? '')?.[1]?.toLowerCase();
}

/** Whether an answer takes up a word of its own question that the other exchange has nowhere. */
const echoes = (own: Side, other: Side): boolean =>
  [...minus(minus(own.asked, other.asked), other.keys)].some((key) => own.keys.has(key));

/** A sentence's figures, names, identifiers and dates that the other answer has nowhere. */
const ownFacts = ({ terms }: Sentence, other: Side): Term[] =>
  terms.filter((term) => FACTS.has(term.role) && term.word !== 'one' && !other.keys.has(keyOf(term)));

const unitAfter = (term: Term, { terms }: Sentence): string | undefined =>
  terms.find(({ index, role }) => index === term.index + 1 && role === 'unit')?.key;

function excusable([fact, x]: [Term, Sentence], [rival, y]: [Term, Sentence]): boolean {
  const both = `${x.text} ${y.text}`;
  if (EXAMPLE.test(both)) return true;
  if (fact.role !== 'number') return false;
  const ratio = Number(fact.key) / Number(rival.key);
  const estimated = ESTIMATE.test(both) && !(ratio > 2 || ratio < 0.5);
  const rounded = (fact.key + rival.key).includes('.') && Math.abs(ratio - 1) < 0.01;
  return estimated || rounded || unitAfter(fact, x) !== unitAfter(rival, y);
}

/** What sets two sentences against each other. It is decisive only where they are otherwise `parallel`. */
function clash(gate: Gate, [a, x]: [Side, Sentence], [b, y]: [Side, Sentence], parallel: boolean): Finding | undefined {
  const theirs = ownFacts(y, a);
  for (const fact of ownFacts(x, b)) {
    const rival = theirs.find(({ role }) => role === fact.role);
    const why = fact.role === 'number' ? 'they give different figures' : 'they name different things';
    if (rival) return (parallel && !excusable([fact, x], [rival, y]) ? different : unsure)(why);
  }
  const vetoes = gate.vetoes(x.text, y.text);
  if (parallel && vetoes.includes('veto:polarity')) return different('one says the opposite of the other');
  const doubtful = vetoes.includes('veto:polarity') || vetoes.includes('veto:order');
  return doubtful ? unsure('one may say the opposite of the other') : undefined;
}

/** Sets each sentence beside its closest counterpart. Only a clash between the first two is decisive. */
async function contradiction(gate: Gate, a: Side, b: Side, pause: Pause): Promise<Finding | undefined> {
  const wordsOf = ({ terms }: Sentence): Set<string> => keysOf(terms.filter(({ role }) => !FACTS.has(role)));
  const theirs = b.sentences.map(wordsOf);
  const brief = a.sentences.length === 1 && b.sentences.length === 1;
  for (const [at, x] of a.sentences.entries()) {
    const words = wordsOf(x);
    const scores = theirs.map((other) => overlap(words, other));
    const score = Math.max(...scores);
    const best = scores.indexOf(score);
    const y = b.sentences[best];
    if (!y || x.text === y.text || (score < OVERLAP.aligned && !brief)) continue;
    await pause();
    const finding = clash(gate, [a, x], [b, y], at === 0 && best === 0 && score >= OVERLAP.parallel);
    if (finding) return finding;
  }
  return undefined;
}

function byContent(a: Side, b: Side, echoed: boolean): Finding {
  if (a.opaque || b.opaque) return unsure('they are long, code, or not English');
  const curt = yesOrNo(a) ?? yesOrNo(b);
  if (!curt && overlap(a.keys, b.keys) < OVERLAP.unrelated) return different('they have nothing in common');
  // Any two answers repeat the words of the question.
  const common = new Set([...a.asked].filter((key) => b.asked.has(key)));
  const [x, y] = [minus(a.keys, common), minus(b.keys, common)];
  const [shorter, longer] = x.size < y.size ? [x, y] : [y, x];
  const elaborates = !echoed && shorter.size > 0 && minus(shorter, longer).size <= shorter.size / 4;
  const alike = elaborates || overlap(x, y) >= (echoed ? OVERLAP.sameDespiteEcho : OVERLAP.same);
  return alike ? { agreement: 'same', why: 'they say much the same' } : unsure('they have too little in common');
}

/**
 * Two right answers may share few words, and a right and a wrong one nearly all. So `different` needs a contradiction
 * or another subject, `same` needs much in common and no contradiction, and the rest is `unsure`.
 */
export async function compareProse(gate: Gate, cached: Exchange, fresh: Exchange, pause: Pause): Promise<Finding> {
  const squeezed = ({ answer }: Exchange): string => answer.trim().replace(/\s+/g, ' ');
  if (squeezed(cached) === squeezed(fresh)) return { agreement: 'same', why: 'the same text' };
  const a = readSide(gate, cached);
  await pause();
  const b = readSide(gate, fresh);
  const replies = [yesOrNo(a), yesOrNo(b)];
  if (replies.includes('yes') && replies.includes('no')) return different('one says yes and the other no');
  const echoed = echoes(a, b) && echoes(b, a);
  if (echoed && gate.vetoes(a.question, b.question).length > 0) return different('each answers its own question');

  const contradicted = await contradiction(gate, a, b, pause);
  if (contradicted?.agreement === 'different') return contradicted;
  const found = byContent(a, b, echoed);
  return found.agreement === 'different' ? found : (contradicted ?? found);
}
