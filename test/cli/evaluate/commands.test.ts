import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../../src/core/package-path.js';
import { proxyOptions } from '../../../src/proxy/options.js';
import { jsonLines, orderPairs, scratchFile, scratchFolder } from '../../evaluate/support.js';

function vetocache(args, cwd = scratchFolder()) {
  const command = [packagePath('dist', 'cli', 'main.js'), ...args, '--embedder', 'hashed'];
  return new Promise((resolve) => {
    execFile(process.execPath, command, { cwd }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr, cwd }),
    );
  });
}

const pairsFile = (orders) => scratchFile('pairs.jsonl', jsonLines(orderPairs(orders)));

describe('the evaluation commands', () => {
  it.each([
    ['explain', () => ['turn on autosave', 'turn off autosave'], { serve: false, reason: 'veto:polarity' }],
    ['calibrate', () => ['--pairs', pairsFile(5)], { pairs: { reuse: 5, distinct: 5 }, config: null }],
    [
      'eval',
      () => ['--log', scratchFile('log.csv', 'prompt\nWhy?\nWhy?'), '--pairs', pairsFile(5)],
      { requests: 2, labelled: 0 },
    ],
    [
      'eval',
      () => ['--intents', scratchFile('i.jsonl', '{"text":"x","intent":"y","slots":{}}')],
      { sets: [{ name: 'i' }] },
    ],
    ['sweep', () => ['--requests', '20', '--seed', '7'], { requests: 20 }],
  ])('%s prints only JSON, and writes only its report (%#)', async (name, args, expected) => {
    const { stdout, cwd } = await vetocache([name, ...args(), '--json', '--html', 'report.html']);
    expect(JSON.parse(stdout)).toMatchObject(expected);
    expect(readdirSync(cwd)).toEqual(['report.html']);
    const html = readFileSync(join(cwd, 'report.html'), 'utf8');
    expect(html).toContain('<svg');
    expect(html).not.toMatch(/NaN|undefined|<script|https?:/);
  });

  it.each([
    ['sweep', '--log', 'log.csv', 'prompt,tenant_id,Model\nWhy?,acme,small', 'tenant_id.'],
    ['calibrate', '--pairs', 'pairs.jsonl', '{"a":"x","b":"y","label":0,"Group ID":7}', 'Group ID.'],
  ])('%s %s names the columns that it does not use', async (command, flag, name, content, unused) => {
    const file = scratchFile(name, content);
    expect((await vetocache([command, flag, file])).stderr).toContain(`unused columns in ${file}: ${unused}`);
  });

  it('end quietly, with their report written, when nobody reads their output', async () => {
    const cwd = scratchFolder();
    const args = ['explain', 'a', 'b', '--embedder', 'hashed', '--json', '--html', 'report.html'];
    const child = spawn(process.execPath, [packagePath('dist', 'cli', 'main.js'), ...args], { cwd });
    child.stdout.destroy();
    const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    expect([code, stderr, readdirSync(cwd)]).toEqual([0, 'Wrote report.html\n', ['report.html']]);
  });

  it('explain prints the verdict and the differences', async () => {
    const { stdout } = await vetocache(['explain', 'activate user 4471', 'deactivate user 4471']);
    expect(stdout).toMatch(/^# MISS: veto:polarity.*activate +deactivate +no/s);
  });

  it("calibrate writes options that serve accepts, with the user's own and without their key", async () => {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'mine.json'), '{ "ttl": 60, "variables": { "name": "User: (.+)" } }');
    const flags = ['--max-false-hit-rate', '5%', '--config', 'mine.json', '--embedder-key', 'secret'];
    const { stdout } = await vetocache(['calibrate', '--pairs', pairsFile(200), ...flags], cwd);
    expect(stdout).toContain('vetocache serve --config vetocache.calibrated.json');
    const config = JSON.parse(readFileSync(join(cwd, 'vetocache.calibrated.json'), 'utf8'));
    expect(config).toEqual({
      ...{ ttl: 60, variables: { name: 'User: (.+)' }, embedder: 'hashed' },
      ...{ profile: 'strict', minSimilarity: expect.any(Number) },
    });
    expect(proxyOptions.safeParse(config).success).toBe(true);
  });

  it('calibrate writes nothing from too few pairs', async () => {
    const { stdout, cwd } = await vetocache(['calibrate', '--pairs', pairsFile(5), '--max-false-hit-rate', '0.01']);
    expect([stdout.includes('Too few pairs'), readdirSync(cwd)]).toEqual([true, []]);
  });

  it.each([
    [['calibrate', '--pairs', 'none.csv'], 'cannot read none.csv'],
    [['calibrate', '--max-false-hit-rate', '5'], 'Expected a share between 0 and 1'],
    [['sweep', '--html', 'no/such/folder.html'], 'Cannot write there'],
    [['eval', '--log', 'a.csv', '--seed', '2'], 'cannot be used with'],
  ])('%j fails with its cause', async (args, cause) => {
    expect(await vetocache(args)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(cause) });
  });
});
