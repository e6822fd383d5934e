import { isObject, objectsIn, parseJsonOrUndefined } from '../../core/json.js';
import { readEndUsers, readGeneration } from '../../protocols/generation.js';
import { outsideState } from '../../protocols/outside-state.js';
import { openerIn, type Turn } from '../../protocols/plain-forms.js';
import type { DecisionRequest, ToolUse } from '../agents.js';
import { unopened } from '../plain-contexts.js';
import { modelIn, readLlmKey } from './langchain-key.js';

/** LangChain hands a cache the conversation as one text, with a line that begins "Role: " for each message. */
const MESSAGE_START = /\n(?=(?:System|Human|AI|Tool): )/;
const HUMAN = 'Human: ';
const SYSTEM = 'System: ';
const ROLES = { [HUMAN]: 'user', [SYSTEM]: 'system', 'AI: ': 'assistant' };
const TRAILING_CALLS = /\[\{"(?:name|id|type)":.*\}\]$/;
/** All that is left of an attachment in that text, so two attachments look alike. */
const ATTACHMENT = /\[(?!tool_use\])[a-z][a-z_-]{3,}(?: file)?\]/;
const NAMED = /"name":"([\w.-]+)"/g;
/** A tool that is named by its type alone runs at the provider. */
const HOSTED_TOOL = /"type":"(?:web_search|web_fetch|file_search|code_interpreter|code_execution|image_generation|mcp)/;

/** Parts a message from its tool calls, whose ids differ from run to run. */
function readMessage(message: string): { said: string; calls: ToolUse[] } {
  const listed = message.startsWith('AI: ') ? TRAILING_CALLS.exec(message) : null;
  const calls = objectsIn(parseJsonOrUndefined(listed?.[0] ?? ''));
  if (!listed || calls.length === 0) return { said: message, calls: [] };
  const uses = calls.map(({ name, args }) => ({ tool: String(name), args: isObject(args) ? args : { args } }));
  return { said: message.slice(0, listed.index), calls: uses };
}

function turnOf({ said, calls }: ReturnType<typeof readMessage>): Turn {
  const [label = '', role] = Object.entries(ROLES).find(([start]) => said.startsWith(start)) ?? [];
  return { role, text: calls.length === 0 ? said.slice(label.length) : undefined };
}

/** Nothing, where LangChain does not show all that the answer depends on. `named` is the caller's name for the model. */
export function readPrompt(
  text: string,
  llmKey: string,
  named: string | undefined,
): Omit<DecisionRequest, 'principal'> | undefined {
  const settings = readLlmKey(llmKey);
  const model = named ?? modelIn(settings);
  const outside = outsideState(named, settings) ?? outsideState(modelIn(settings), undefined);
  if (!model || outside || ATTACHMENT.test(text) || HOSTED_TOOL.test(llmKey)) return undefined;
  const generation = { ...readGeneration(settings), sampledFor: readEndUsers(settings)[0] };
  const tools = [...new Set(Array.from(llmKey.matchAll(NAMED), ([, name = '']) => name))];
  const messages = text.split(MESSAGE_START).map(readMessage);
  const asked = messages.findLastIndex(({ said }) => said.startsWith(HUMAN));
  if (asked < 0) return { ...generation, prompt: text, tools, context: { model, llmKey } };

  const since = messages.slice(asked + 1);
  const steps = since.flatMap(({ calls }) => calls);
  if (steps.length === 0 && since.some(({ said }) => said.startsWith('Tool: '))) return undefined;
  const system = messages[0]?.said.startsWith(SYSTEM) ? messages[0].said : undefined;
  const spoken = messages.flatMap(({ said }) => (said.startsWith(HUMAN) ? said.slice(HUMAN.length) : []));
  const others = messages.map((message, at) => (at === asked || (at === 0 && system) ? null : message));
  const context = { model, llmKey, others };
  const turns = messages.map(turnOf);
  const inOpener = openerIn(turns);
  if (inOpener) {
    unopened.set(context, {
      context: { ...context, others: others.filter((_, at) => !inOpener(at)) },
      previousPrompt: turns.findLast(({ role }, at) => role === 'user' && at < asked && !inOpener(at))?.text,
    });
  }
  return {
    ...generation,
    prompt: spoken.at(-1) ?? '',
    previousPrompt: spoken.at(-2),
    system,
    tools,
    steps,
    context,
  };
}
