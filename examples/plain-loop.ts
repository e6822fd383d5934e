// An agent's loop, written out. The cache replays the model's decisions; the tool always runs.
import OpenAI from 'openai';
import { type AgentDecision, createCache, type ToolUse } from 'vetocache';
import { getStockPrice, MODEL, QUESTIONS } from './market.js';

type Step = ToolUse & { result: unknown };

const MOST_TURNS = 5;
const tools = [
  {
    name: 'get_stock_price',
    description: 'The latest price of a stock',
    parameters: { type: 'object', properties: { ticker: { type: 'string' } }, required: ['ticker'] },
  },
];
const openai = new OpenAI();
const cache = await createCache({ tools: { get_stock_price: 'read' } });

async function askModel(prompt: string, steps: Step[]): Promise<AgentDecision<string>> {
  const exchanges = steps.flatMap(({ id = '', tool, args, result }): OpenAI.ChatCompletionMessageParam[] => [
    {
      role: 'assistant',
      tool_calls: [{ id, type: 'function', function: { name: tool, arguments: JSON.stringify(args) } }],
    },
    { role: 'tool', tool_call_id: id, content: JSON.stringify(result) },
  ]);
  const { choices } = await openai.chat.completions.create({
    model: MODEL,
    messages: [{ role: 'user', content: prompt }, ...exchanges],
    tools: tools.map((tool) => ({ type: 'function', function: tool })),
  });
  const { content, tool_calls: calls = [] } = choices[0]?.message ?? {};
  return {
    calls: calls
      .filter((call) => call.type === 'function')
      .map(({ id, function: call }) => ({ id, tool: call.name, args: JSON.parse(call.arguments) })),
    output: content ?? undefined,
  };
}

async function runAgent(prompt: string): Promise<string> {
  const steps: Step[] = [];
  const turns: string[] = [];
  while (turns.length < MOST_TURNS) {
    const request = { principal: 'acme', prompt, tools, steps, context: { model: MODEL } };
    const { value, status, reason } = await cache.decide(request, () => askModel(prompt, steps));
    turns.push(`${status} ${reason}`);
    if (value.calls.length === 0) return `[${turns.join(', ')}] ${value.output}`;
    for (const call of value.calls)
      steps.push({ ...call, result: getStockPrice({ ticker: String(call.args.ticker) }) });
  }
  throw new Error(`no answer after ${MOST_TURNS} turns`);
}

for (const question of QUESTIONS) console.log(`${question} ${await runAgent(question)}`);
await cache.close();
