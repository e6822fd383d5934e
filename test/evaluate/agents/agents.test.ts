import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { cacheOptions } from '../../../src/core/options.js';
import { evaluateAgents } from '../../../src/evaluate/agents/evaluate.js';
import { generateScripts } from '../../../src/evaluate/agents/generator.js';
import { agentsReport } from '../../../src/evaluate/agents/report.js';
import { score } from '../../../src/evaluate/agents/score.js';
import { tradingWorkload } from '../../../src/evaluate/agents/trading.js';
import { renderTerminal } from '../../../src/evaluate/report/terminal.js';
import { mockUpstream, temporaryFolder } from '../../support/proxy.js';

const settings = cacheOptions.parse({ embedder: 'hashed', threads: 1 });
const quiet = () => {};

function publicData() {
  const folder = temporaryFolder();
  const write = (kind, name, rows) => {
    mkdirSync(join(folder, kind), { recursive: true });
    writeFileSync(join(folder, kind, `${name}.jsonl`), rows.map((row) => JSON.stringify(row)).join('\n'));
  };
  const weather = (text, city) => ({ text, intent: 'weather', slots: { city } });
  write('requests', 'tiny', [
    weather('what is the weather in oslo', 'oslo'),
    weather('What is the weather in Oslo?', 'oslo'),
    weather('what is the weather in rome', 'rome'),
  ]);
  const run = (...names) => ({
    task_id: 1,
    messages: [
      { role: 'user', content: 'Change a flight' },
      ...names.flatMap((name) => [
        { role: 'assistant', tool_calls: [{ function: { name, arguments: '{}' } }] },
        { role: 'tool', content: name },
      ]),
    ],
  });
  write('tools', 'tau-airline-trajectories', [
    run('list_all_airports', 'think', 'calculate', 'cancel_reservation'),
    run('list_all_airports', 'get_user_details', 'calculate', 'cancel_reservation'),
  ]);
  return folder;
}

describe('the generator', () => {
  it('makes five rounds of 200 from its seed, the first with nothing to repeat', async () => {
    const scripts = await generateScripts(7);
    expect(scripts).toEqual(await generateScripts(7));
    expect(scripts).not.toEqual(await generateScripts(8));
    const categoriesIn = (round) => [
      ...new Set(scripts.filter((script) => script.round === round).map(({ category }) => category)),
    ];
    expect(scripts).toHaveLength(1000);
    expect(categoriesIn(1).sort()).toEqual(['noise', 'novel']);
    expect(categoriesIn(5)).toHaveLength(5);
    expect(new Set(scripts.flatMap(({ plan }) => plan.flat().map(({ tool }) => tool))).size).toBe(8);
  });

  it('never gives one prompt two plans', async () => {
    const scripts = await generateScripts(7);
    const plans = new Map(scripts.map(({ prompt, plan }) => [prompt, plan]));
    expect(scripts.map(({ plan }) => plan)).toEqual(scripts.map(({ prompt }) => plans.get(prompt)));
  });
});

it('scores a wrong replay against recall, precision and savings', () => {
  const trial = (served, right, available, spentTokens) => ({
    served,
    right,
    available,
    spentTokens,
    baselineTokens: 100,
  });
  const trials = [
    trial('calls', true, true, 0),
    trial('calls', false, true, 120),
    trial('nothing', true, true, 100),
    trial('nothing', true, false, 100),
  ];
  expect(score(trials)).toMatchObject({
    falsePositiveRate: { k: 1, n: 2 },
    precision: { k: 1, n: 2 },
    recall: { k: 1, n: 3 },
    f1: 0.5,
    tokensSaved: expect.closeTo(0.2),
  });
});

describe('eval --agents', () => {
  it('finds the published filters wrong where the default is not, and no write or opposite replayed', async () => {
    const evaluation = await evaluateAgents(settings, { seed: 7, roundLength: 60, data: publicData() }, quiet);
    const { trading, real, goalPairs, recordedRuns } = evaluation;
    const nonExact = ({ rules }, name) => rules.find(({ rule }) => rule === name).nonExact;
    expect(nonExact(trading, 'filters only').falsePositives).toBeGreaterThan(0);
    expect(nonExact(trading, 'default').falsePositives).toBe(0);
    expect(nonExact(trading, 'default').truePositives).toBeGreaterThan(
      3 * nonExact(trading, 'unanimous').truePositives,
    );
    expect(trading.rules.map(({ externalWritesReplayed }) => externalWritesReplayed)).toEqual([0, 0, 0, 0, 0, 0]);
    expect(nonExact(real[0], 'default')).toMatchObject({ truePositives: 1, falsePositives: 0, trueNegatives: 2 });
    expect(goalPairs.map(({ replayed }) => replayed.k > 0)).toEqual([false, false, false, true]);
    expect(recordedRuns).toMatchObject({ L2: { k: 1, n: 2 }, stepsServed: 1, servedAfterDivergence: 0 });
    expect(renderTerminal(agentsReport(evaluation))).toContain('scripted oracle');
  });

  it('names a folder without data', async () => {
    await expect(evaluateAgents(settings, { seed: 1, data: temporaryFolder() }, quiet)).rejects.toThrow(
      /holds none of/,
    );
  });

  it('takes a real upstream’s decisions as the truth, and reports its failure', async () => {
    const upstream = await mockUpstream();
    const real = { url: `${upstream.url}/v1`, model: 'gpt-test', key: 'sk-test' };
    upstream.next({ toolCalls: [{ name: 'get_portfolio', args: {} }] });
    const { conversations } = await tradingWorkload(await generateScripts(1, 2), real, quiet);
    expect(conversations[0].turns).toMatchObject([{ calls: [{ tool: 'get_portfolio' }], tokens: 80 }, { calls: [] }]);
    expect(upstream.calls[0].headers.authorization).toBe('Bearer sk-test');
    upstream.next({ status: 401, json: { error: 'bad key' } });
    await expect(tradingWorkload(await generateScripts(1, 2), real, quiet)).rejects.toThrow(/401.*bad key/);
  });
});
