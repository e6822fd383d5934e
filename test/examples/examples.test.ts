import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { lacks } from '../stores/support/programs.js';
import { mockUpstream, testProxy } from '../support/proxy.js';

/** A model that looks the ticker up, and then reports the price that it was given. */
function broker({ prompt, bytes }) {
  const price = /price\\*":(\d+)/.exec(bytes.toString())?.[1];
  return price
    ? { text: `It is ${price}.` }
    : { toolCalls: [{ name: 'get_stock_price', args: { ticker: /[A-Z]{4}/.exec(prompt)[0] } }] };
}

async function run(example, upstream, env = {}) {
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import', 'tsx', packagePath('examples', example)],
    {
      env: {
        ...process.env,
        OPENAI_API_KEY: 'sk-test',
        OPENAI_BASE_URL: `${upstream.url}/v1`,
        LANGSMITH_TRACING: 'false',
        ...env,
      },
    },
  );
  return stdout.trimEnd().split('\n');
}

function expectReplays(lines, upstream) {
  expect(lines).toEqual([
    '  ran get_stock_price(AAPL)',
    expect.stringMatching(/\[MISS.*, MISS.*\] It is 190\.$/),
    '  ran get_stock_price(AAPL)',
    expect.stringMatching(/\[HIT exact, MISS.*\] It is 190\.$/),
    '  ran get_stock_price(AAPL)',
    expect.stringMatching(/\[HIT semantic, MISS.*\] It is 190\.$/),
    '  ran get_stock_price(TSLA)',
    expect.stringMatching(/\[MISS.*, MISS.*\] It is 250\.$/),
  ]);
  expect(upstream.calls).toHaveLength(6);
}

describe('examples', () => {
  it.each(['plain-loop.ts', 'ai-sdk.ts', 'langgraph.ts'])('%s', async (example) => {
    const upstream = await mockUpstream();
    upstream.respond = broker;
    expectReplays(await run(example, upstream), upstream);
  });

  const mastra = packagePath('examples', 'mastra');
  const installed = [`${mastra}/node_modules`].find(existsSync);
  it.skipIf(lacks(installed, 'Mastra (npm ci --prefix examples/mastra)'))('mastra/main.ts', async () => {
    const { url, upstream } = await testProxy(JSON.parse(readFileSync(`${mastra}/vetocache.json`, 'utf8')));
    upstream.respond = broker;
    const env = { VETOCACHE_URL: `${url}/v1`, MASTRA_TELEMETRY_DISABLED: '1' };
    expectReplays(await run('mastra/main.ts', upstream, env), upstream);
  });

  it('trajectories.ts', async () => {
    expect(await run('trajectories.ts', await mockUpstream())).toEqual([
      'Show the plan of user 4471 [miss cold] user 4471: free',
      'Please show the plan of user 4471. [L1 semantic] user 4471: free',
      'Show the plan of user 4417 [miss veto:numeric] user 4417: none',
      expect.stringMatching(/\[miss .*\] user 4471: pro$/),
      expect.stringMatching(/\[miss .*\] user 4471: pro$/),
    ]);
  });
});
