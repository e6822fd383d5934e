import type { GateOptions } from '../core/gate-options.js';
import type { VetoReason } from '../core/reasons.js';
import type { Ablation, Explanation } from '../gate/verdict.js';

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
  isVolatile(text: string): boolean;
  readonly degraded: boolean;
  close(): Promise<void>;
}

export type JudgeOptions = GateOptions & { threads?: number | undefined; modelDirectory?: string | undefined };

const surface = (text: string): string =>
  text
    .trim()
    .replace(/[?.!]$/, '')
    .replace(/^./, (first) => first.toLowerCase());

export async function createJudge(options: JudgeOptions, ablation: Ablation = {}): Promise<Judge> {
  const volatile = [/\b(?:right now|today|tonight)\b/i, ...options.volatilePatterns.map((p) => new RegExp(p, 'i'))];
  const serves = (a: string, b: string): boolean => {
    if (options.profile === 'exact') return a === b;
    return options.profile === 'threshold' || ablation.withoutAlignment === true || surface(a) === surface(b);
  };
  return {
    async choose(question, candidates) {
      const index = candidates.findIndex(({ text }) => serves(question, text));
      return index < 0 ? { reason: 'veto:unexplained' } : { index };
    },
    async explain(a, b) {
      const detail = { stage: 'alignment' as const, vetoes: [], differences: [] };
      return serves(a, b) ? { serve: true, ...detail } : { serve: false, reason: 'veto:unexplained', ...detail };
    },
    isVolatile: (text) => volatile.some((pattern) => pattern.test(text)),
    degraded: false,
    async close() {},
  };
}
