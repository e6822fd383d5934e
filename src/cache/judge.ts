import { LRUCache } from 'lru-cache';
import type { GateOptions } from '../core/gate-options.js';
import type { VetoReason } from '../core/reasons.js';
import { Gate } from '../gate/gate.js';
import { Language } from '../gate/language.js';
import { read } from '../gate/read.js';
import type { Reading } from '../gate/term.js';
import type { Ablation, Explanation, Veto } from '../gate/verdict.js';
import { isVolatile } from '../gate/volatility.js';
import { loadLexicon } from '../models/lexicon.js';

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
  isVolatile(text: string): boolean;
  readonly degraded: boolean;
  close(): Promise<void>;
}

export type JudgeOptions = GateOptions & { threads?: number | undefined; modelDirectory?: string | undefined };

const READINGS_BYTES = 16 * 1024 * 1024;
const BYTES_PER_TERM = 200;

export async function createJudge(options: JudgeOptions, ablation: Ablation = {}): Promise<Judge> {
  const { profile } = options;
  const { lexicon, thesaurus } = await loadLexicon();
  const language = new Language(lexicon, thesaurus, options.vocabulary);
  const gate = new Gate(language, undefined, ablation);
  const volatilePatterns = options.volatilePatterns.map((source) => new RegExp(source, 'i'));
  const readings = new LRUCache<string, Reading>({
    maxSize: READINGS_BYTES,
    sizeCalculation: ({ text, terms, fillers }) =>
      2 * text.length + BYTES_PER_TERM * (2 + terms.length + fillers.length),
    memoMethod: (text) => read(text, language),
  });
  const gated = profile === 'strict' || profile === 'balanced';
  const servesUnread = (a: string, b: string): boolean => profile === 'threshold' || a === b;

  function chooseByGate(question: string, candidates: readonly Candidate[]): Choice {
    const asked = readings.memo(question);
    const comparisons = [];
    for (const [index, { text }] of candidates.entries()) {
      const comparison = gate.compare(asked, readings.memo(text));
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

  return {
    async choose(question, candidates) {
      if (gated) return chooseByGate(question, candidates);
      const index = candidates.findIndex(({ text }) => servesUnread(question, text));
      return index < 0 ? { reason: 'veto:unexplained' } : { index };
    },
    async explain(a, b) {
      const explanation = gate.explain(readings.memo(a), readings.memo(b));
      if (gated) return explanation;
      const detail = { stage: 'profile' as const, vetoes: [], differences: explanation.differences };
      return servesUnread(a, b) ? { serve: true, ...detail } : { serve: false, reason: 'veto:unexplained', ...detail };
    },
    vetoes: (a, b) => gate.vetoes(readings.memo(a), readings.memo(b)),
    read: (text) => readings.memo(text),
    isVolatile: (text) => isVolatile(text, volatilePatterns),
    degraded: false,
    close: async () => readings.clear(),
  };
}
