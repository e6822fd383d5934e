import type { Effect } from '../../core/agent-options.js';
import type { DecisionRequest, ToolUse } from '../../library/decisions.js';

export type Steps = readonly (ToolUse & { result: unknown })[];

/** What the model decided at one point of a conversation. It is the truth that replays are held against. */
export interface Turn {
  steps: Steps;
  calls: ToolUse[];
  /** Where it called nothing: equal for answers that say the same. */
  answer?: string | undefined;
  tokens: number;
}

export interface Conversation extends Pick<DecisionRequest, 'prompt' | 'tools' | 'system' | 'context'> {
  category: string;
  round: number;
  turns: Turn[];
}

/** Asks the model for the turn after `steps`. With a guide, only its tool is on offer. */
export type Model = (prompt: string, steps: Steps, guide?: { tool: string; hint: string }) => Promise<Turn>;

export interface Workload {
  name: string;
  effects: Record<string, Effect>;
  conversations: Conversation[];
  /** Guided replay is measured only where there is a model to guide. */
  model?: Model;
}

const CHARACTERS_PER_TOKEN = 4;

export const estimateTokens = (json: unknown): number => Math.ceil(JSON.stringify(json).length / CHARACTERS_PER_TOKEN);
