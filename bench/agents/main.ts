// How long a replay takes, beside the same work through a Map: the least that any cache could spend.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateScripts } from '../../src/evaluate/agents/generator.js';
import { EFFECTS, TOOLS } from '../../src/evaluate/agents/market.js';
import { type Operation, warmedLoop } from '../../src/evaluate/load.js';
import { type Cell, table } from '../../src/evaluate/report/model.js';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { type Cache, createCache } from '../../src/index.js';

const STEPS = 14;
const GOAL = { principal: 'acme', goal: 'Audit the configuration of service checkout' };
const PRICE = { principal: 'acme', tools: TOOLS };

const replays = new Map<string, Operation>();
const rows: Cell[][] = [];

function expect(actual: string, wanted: string): void {
  if (actual !== wanted) throw new Error(`expected ${wanted}, and got ${actual}`);
}

async function addTrajectory(cache: Cache, store: string): Promise<string> {
  const agent = cache.wrapAgent({
    name: 'auditor',
    tools: { read: { effect: 'read', run: ({ page }: { page: number }) => `line of page ${page}\n`.repeat(60) } },
    async run(_goal, tools): Promise<string> {
      for (let page = 0; page < STEPS; page++) await tools.read({ page });
      return 'Nothing is amiss.';
    },
  });
  const recording = JSON.stringify(await agent(GOAL));
  replays.set(`${STEPS} steps of 1 KB, exact, ${store}`, async () => expect((await agent(GOAL)).outcome, 'L1'));
  return recording;
}

async function addDecisions(cache: Cache): Promise<void> {
  for (const { prompt, plan } of await generateScripts(1)) {
    await cache.setDecision({ ...PRICE, prompt }, { calls: plan[0] ?? [], output: 'An answer.' });
  }
  const prompt = 'What is the stock price of AAPL?';
  await cache.setDecision({ ...PRICE, prompt }, { calls: [{ tool: 'get_stock_price', args: { ticker: 'AAPL' } }] });
  replays.set('Decision, exact', async () =>
    expect((await cache.lookupDecision({ ...PRICE, prompt })).reason, 'exact'),
  );
  replays.set(`Decision, reworded, among ${cache.stats().entries}, with embedding`, async () => {
    const reworded = { ...PRICE, prompt: 'Look up the current share price for AAPL stock' };
    expect((await cache.lookupDecision(reworded)).reason, 'semantic');
  });
}

const folder = mkdtempSync(join(tmpdir(), 'vetocache-bench-'));
const inMemory = await createCache({ tools: EFFECTS });
const onDisk = await createCache({ store: join(folder, 'cache.db') });
try {
  const plain = new Map([[GOAL.goal, await addTrajectory(inMemory, 'memory')]]);
  await addTrajectory(onDisk, 'SQLite');
  replays.set(`${STEPS} steps of 1 KB, from a Map`, async () => JSON.parse(plain.get(GOAL.goal) ?? ''));
  await addDecisions(inMemory);
  for (const [name, replay] of replays) {
    const { p50Ms, p99Ms } = await warmedLoop({ clients: 1, durationMs: 2000 }, replay);
    rows.push([name, p50Ms, p99Ms]);
  }
} finally {
  await Promise.all([inMemory.close(), onDisk.close()]);
  rmSync(folder, { recursive: true });
}

console.log(
  renderTerminal({ title: 'Replays in the library', blocks: [table(['Replay', 'p50, ms', 'p99, ms'], rows)] }),
);
