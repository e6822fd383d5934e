import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { GateOptions, Profile } from '../core/gate-options.js';
import type { VetoReason } from '../core/reasons.js';
import { type Abridged, abridge } from '../gate/abridge.js';
import { type Comparison, Gate } from '../gate/gate.js';
import type { Ablation, Explanation, Veto } from '../gate/verdict.js';
import { Relations } from '../gate/verifier/relations.js';
import { Verifier } from '../gate/verifier/verifier.js';
import { loadLexicon, loadWeights, loadWordVectors } from '../models/lexicon.js';
import { Language } from '../text/language.js';
import { read } from '../text/read.js';
import type { Reading } from '../text/term.js';

export type { Ablation, Difference, Explanation, Verdict } from '../gate/verdict.js';

export interface Candidate {
  text: string;
  similarity: number;
}

export type Choice = { index: number } | { reason: VetoReason };

/** The gate, with its data loaded. */
export interface Judge {
  /** Takes candidates best first. Gives the index of the one to serve, or else the best one's refusal. Never throws. */
  choose(question: string, candidates: readonly Candidate[]): Promise<Choice>;
  explain(a: string, b: string, similarity: number): Promise<Explanation>;
  /** Stage 1 alone, under any profile: what is certainly different. True rewordings pass it. */
  vetoes(a: string, b: string): Veto[];
  /** A text's terms, each with its span and its role: `name`, `number`, `unit`, `literal`, `time`, `negation`, … */
  read(text: string): Reading;
  /** Drops every text that it remembers. */
  forget(): void;
  readonly degraded: boolean;
  close(): Promise<void>;
}

export type JudgeOptions = GateOptions & { threads?: number | undefined; modelDirectory?: string | undefined };

const READINGS_BYTES = 16 * 1024 * 1024;
const BYTES_PER_TERM = 200;
/** Other requests get a turn between longer comparisons. */
const LONGEST_WITHOUT_PAUSE = 4096;

/** How many characters one request may have compared. */
const READING_BUDGET = 8192;
const SHORT_TEXT = 512;

/** For rules that must read every neighbour, dissenters too, or else none. Short texts cost little and are remembered. */
export function isTooMuchToRead(question: string, candidates: readonly { entry: { text: string } }[]): boolean {
  const long = candidates.filter(({ entry }) => entry.text.length + question.length > 2 * SHORT_TEXT);
  return long.reduce((sum, { entry }) => sum + entry.text.length + question.length, 0) > READING_BUDGET;
}

const isGated = (profile: Profile): profile is 'strict' | 'balanced' => profile === 'strict' || profile === 'balanced';

interface Parts {
  gate: Gate;
  readings: LRUCache<string, Reading>;
}

function assemble({ profile, vocabulary }: JudgeOptions, ablation: Ablation): Parts {
  const { lexicon, thesaurus } = loadLexicon();
  const language = new Language(lexicon, thesaurus, vocabulary);
  const verifier = isGated(profile)
    ? new Verifier(new Relations(language, loadWordVectors()), loadWeights(), profile)
    : undefined;
  const readings = new LRUCache<string, Reading>({
    maxSize: READINGS_BYTES,
    sizeCalculation: ({ text, terms, fillers }) =>
      2 * text.length + BYTES_PER_TERM * (2 + terms.length + fillers.length),
    memoMethod: (text) => read(text, language),
  });
  return { gate: new Gate(language, verifier, ablation), readings };
}

function compare({ gate, readings }: Parts, { a, b }: Abridged): Comparison {
  return gate.compare(readings.memo(a), readings.memo(b));
}

async function chooseByGate(parts: Parts, question: string, candidates: readonly Candidate[]): Promise<Choice> {
  const { gate } = parts;
  const comparisons: Comparison[] = [];
  let budget = READING_BUDGET;
  // A candidate that alignment explains is safer, and cheaper, than a closer one that needs the verifier.
  for (const [index, { text }] of candidates.entries()) {
    if (question.length + text.length > LONGEST_WITHOUT_PAUSE) await setImmediate();
    if (text === question) return { index };
    const abridged = abridge(question, text);
    budget -= abridged.a.length + abridged.b.length;
    if (budget < 0) break;
    const comparison = compare(parts, abridged);
    if (gate.screen(comparison).serve) return { index };
    comparisons.push(comparison);
  }
  let reason: VetoReason | undefined;
  for (const [index, comparison] of comparisons.entries()) {
    const ruling = gate.rule(comparison);
    if (ruling.serve) return { index };
    reason ??= ruling.reason;
  }
  return { reason: reason ?? 'veto:unexplained' };
}

export async function createJudge(options: JudgeOptions, ablation: Ablation = {}): Promise<Judge> {
  const { profile } = options;
  const gated = isGated(profile);
  // The other profiles load no word data, unless something asks them to read.
  let assembled = gated ? assemble(options, ablation) : undefined;
  const parts = (): Parts => {
    assembled ??= assemble(options, ablation);
    return assembled;
  };
  const servesUnread = (a: string, b: string): boolean => profile === 'threshold' || a === b;

  return {
    async choose(question, candidates) {
      if (gated) return chooseByGate(parts(), question, candidates);
      const index = candidates.findIndex(({ text }) => servesUnread(question, text));
      return index < 0 ? { reason: 'veto:unexplained' } : { index };
    },
    async explain(a, b) {
      const abridged = abridge(a, b);
      const explanation = parts().gate.explain(compare(parts(), abridged));
      const differences = explanation.differences.map(abridged.restore);
      if (gated) return { ...explanation, differences };
      const detail = { stage: 'profile' as const, vetoes: [], differences };
      return servesUnread(a, b) ? { serve: true, ...detail } : { serve: false, reason: 'veto:unexplained', ...detail };
    },
    vetoes: (a, b) => compare(parts(), abridge(a, b)).objections.map(({ veto }) => veto),
    read: (text) => parts().readings.memo(text),
    forget: () => assembled?.readings.clear(),
    degraded: false,
    close: async () => assembled?.readings.clear(),
  };
}
