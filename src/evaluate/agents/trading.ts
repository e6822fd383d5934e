import { z } from 'zod';
import { messageOf, VetocacheError } from '../../core/errors.js';
import { isObject, parseJsonOrUndefined } from '../../core/json.js';
import { parse } from '../../core/parse.js';
import { outgoingFetch } from '../../models/outgoing.js';
import type { Progress } from '../progress.js';
import { type Conversation, estimateTokens, type Model, type Steps, type Turn, type Workload } from './conversation.js';
import type { Script } from './generator.js';
import { EFFECTS, execute, SYSTEM_PROMPT, TOOLS } from './market.js';

const MOST_TURNS = 4;
const ANSWER_TOKENS = 60;
const TIMEOUT_MS = 120_000;

/** An OpenAI-style base URL, with its `/v1`. */
export interface RealUpstream {
  url: string;
  model: string;
  key?: string | undefined;
}

function chatRequest(...[prompt, steps, guide]: Parameters<Model>): object {
  const exchanges = steps.flatMap(({ tool, args, result }, at) => {
    const call = { id: `call_${at}`, type: 'function', function: { name: tool, arguments: JSON.stringify(args) } };
    return [
      { role: 'assistant', tool_calls: [call] },
      { role: 'tool', tool_call_id: call.id, content: JSON.stringify(result) },
    ];
  });
  const system = [SYSTEM_PROMPT, guide?.hint ?? []].flat().join('\n\n');
  return {
    messages: [{ role: 'system', content: system }, { role: 'user', content: prompt }, ...exchanges],
    tools: TOOLS.filter(({ name }) => !guide || name === guide.tool).map((tool) => ({
      type: 'function',
      function: tool,
    })),
  };
}

/** Knows every script, and so never errs: under a guide for the wrong tool, it declines. */
function oracle(scripts: readonly Script[]): Model {
  const byPrompt = new Map(scripts.map((script) => [script.prompt, script]));
  return async (prompt, steps, guide) => {
    const { plan, meaning } = byPrompt.get(prompt) as Script;
    const next = plan.find((_, turn) => plan.slice(0, turn).flat().length === steps.length) ?? [];
    const calls = next.every(({ tool }) => !guide || tool === guide.tool) ? next : [];
    const tokens =
      estimateTokens(chatRequest(prompt, steps, guide)) + (calls.length > 0 ? estimateTokens(calls) : ANSWER_TOKENS);
    return { steps, calls, tokens, answer: calls.length > 0 ? undefined : meaning };
  };
}

const toolCall = z.object({ function: z.object({ name: z.string(), arguments: z.string() }) });
const completion = z.object({
  choices: z.tuple([z.object({ message: z.object({ tool_calls: z.array(toolCall).nullish() }) })]),
  usage: z.object({ total_tokens: z.number() }).nullish(),
});

/** Asks each question once, so that every rule meets the same model. The scripts still say which answers are alike. */
function realModel({ url, model, key }: RealUpstream, scripts: readonly Script[]): Model {
  const meanings = new Map(scripts.map(({ prompt, meaning }) => [prompt, meaning]));
  const asked = new Map<string, Promise<Turn>>();
  const ask = async (prompt: string, steps: Steps, body: string): Promise<Turn> => {
    const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await outgoingFetch(`${url.replace(/\/$/, '')}/chat/completions`, {
      method: 'POST',
      headers,
      body,
      signal,
    });
    if (!response.ok) throw new Error(`it answered ${response.status}: ${(await response.text()).slice(0, 200)}`);
    const { choices, usage } = parse(completion, await response.json(), 'MODEL_UNAVAILABLE', 'response');
    const calls = (choices[0].message.tool_calls ?? []).map(({ function: call }) => {
      const args = parseJsonOrUndefined(call.arguments);
      return { tool: call.name, args: isObject(args) ? args : {} };
    });
    const tokens = usage?.total_tokens ?? estimateTokens([body, choices]);
    return { steps, calls, tokens, answer: calls.length > 0 ? undefined : meanings.get(prompt) };
  };
  return (prompt, steps, guide) => {
    const body = JSON.stringify({ model, ...chatRequest(prompt, steps, guide) });
    const turn =
      asked.get(body) ??
      ask(prompt, steps, body).catch((cause) => {
        throw new VetocacheError('MODEL_UNAVAILABLE', `the upstream ${url} failed: ${messageOf(cause)}`, { cause });
      });
    asked.set(body, turn);
    return turn;
  };
}

async function converse(model: Model, { prompt, category, round }: Script): Promise<Conversation> {
  const turns = [await model(prompt, [])];
  for (let last = turns[0]; last?.calls.length && turns.length < MOST_TURNS; last = turns.at(-1)) {
    turns.push(await model(prompt, [...last.steps, ...last.calls.map((call) => ({ ...call, result: execute(call) }))]));
  }
  return { prompt, category, round, turns, tools: TOOLS, system: SYSTEM_PROMPT };
}

/** Conversations with a trading agent. */
export async function tradingWorkload(
  scripts: readonly Script[],
  upstream: RealUpstream | undefined,
  progress: Progress,
): Promise<Workload> {
  const model = upstream ? realModel(upstream, scripts) : oracle(scripts);
  const conversations: Conversation[] = [];
  for (const script of scripts)
    progress('Asking the model', conversations.push(await converse(model, script)), scripts.length);
  return { name: 'trading', effects: EFFECTS, conversations, model };
}
