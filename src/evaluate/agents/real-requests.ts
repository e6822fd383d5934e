import { z } from 'zod';
import type { ToolUse } from '../../library/decisions.js';
import { type IntentSet, withoutFillers } from '../intent-sets.js';
import { readRows } from '../rows.js';
import { type Rate, rate } from '../statistics.js';
import { type Conversation, estimateTokens, type Workload } from './conversation.js';
import { actionOf } from './score.js';

type Asked = Omit<Conversation, 'category' | 'round' | 'turns'>;

function workloadOf(name: string, requests: { asked: Asked; call: ToolUse }[]): Workload {
  const conversations = requests.map(({ asked, call }) => {
    const turn = { steps: [], calls: [call], tokens: estimateTokens([asked, call]) };
    return { ...asked, category: name, round: 1, turns: [turn] };
  });
  // Every tool is taken for a read, since it is the choice of call that is on trial.
  return { name, conversations, effects: Object.fromEntries(requests.map(({ call }) => [call.tool, 'read'])) };
}

/** The intent is the tool, and the slots are its arguments. */
export function intentWorkload({ name, requests }: IntentSet): Workload {
  const tools = [...new Set(requests.map(({ intent }) => intent))];
  return workloadOf(
    name,
    requests.map(({ text, intent, slots }) => ({
      asked: { prompt: text, tools },
      call: { tool: intent, args: slots },
    })),
  );
}

const functionCall = z.object({
  request: z.string().min(1),
  messages: z.array(z.unknown()),
  tools: z.array(z.looseObject({ name: z.string() })),
  call: z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()) }),
});

/** Reads the Berkeley Function Calling Leaderboard's requests, each with its own tools. */
export async function functionCallWorkload(name: string, path: string): Promise<Workload> {
  const requests = await readRows(
    path,
    Object.keys(functionCall.shape),
    functionCall,
    ({ request, messages, tools, call }) => ({
      asked: { prompt: request, tools, context: messages.slice(0, -1) },
      call: { tool: call.name, args: call.arguments },
    }),
  );
  return workloadOf(name, requests);
}

/** How often the labels differ between requests that differ in fillers alone, where no cache could be blamed. */
export function labelNoiseOf({ conversations }: Workload): Rate {
  const firsts = new Map<string, Conversation>();
  const disagreements = conversations.flatMap((conversation) => {
    const core = JSON.stringify([withoutFillers(conversation.prompt), conversation.tools, conversation.context]);
    const first = firsts.get(core) ?? conversation;
    firsts.set(core, first);
    const [a, b] = [first, conversation].map(({ turns: [turn] }) => turn && actionOf(turn));
    return first.prompt === conversation.prompt ? [] : [a !== b];
  });
  return rate(disagreements.filter(Boolean).length, disagreements.length);
}
