// `vetocache serve` on a small heap, under loads that could crash it, stall it or starve a quiet tenant.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { checksOf, reportOf } from './report.js';
import { HEAP_LIMIT, runScenario } from './run.js';
import { busyTenant } from './scenarios/busy-tenant.js';
import { documents } from './scenarios/documents.js';
import { embedderOverload } from './scenarios/embedder-overload.js';
import { embeddingBatches } from './scenarios/embedding-batches.js';
import { invalidation } from './scenarios/invalidation.js';
import { longTexts } from './scenarios/long-texts.js';
import { rejectedInput } from './scenarios/rejected-input.js';

const SCENARIOS = {
  documents,
  'embedding-batches': embeddingBatches,
  'embedder-overload': embedderOverload,
  'rejected-input': rejectedInput,
  'long-texts': longTexts,
  invalidation,
  'busy-tenant': busyTenant,
};
const NAMES = Object.keys(SCENARIOS);

function share(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= 1)) throw new InvalidArgumentError('Expected a number above 0, up to 1.');
  return Number(text);
}

const program = new Command('npm run bench -- load')
  .description(`runs each load at its count and at ten times as many, on a new proxy under ${HEAP_LIMIT}`)
  .addArgument(new Argument('[loads...]').choices(NAMES).default(NAMES, 'all'))
  .option('--scale <share>', 'multiplies every count, for a quicker run', share, 1)
  .parse();

const workFolder = mkdtempSync(join(tmpdir(), 'vetocache-bench-'));
process.on('exit', () => rmSync(workFolder, { recursive: true }));
const failed: string[] = [];
for (const name of program.processedArgs[0] as (keyof typeof SCENARIOS)[]) {
  const scenario = SCENARIOS[name];
  const count = Math.ceil(scenario.count * program.opts().scale);
  const runs = [
    await runScenario(scenario, count, workFolder),
    await runScenario(scenario, 10 * count, workFolder),
  ] as const;
  const checks = checksOf(runs);
  console.log(renderTerminal(reportOf(scenario, runs, checks)));
  if (checks.some(([, holds]) => !holds)) failed.push(name);
}
if (failed.length > 0) program.error(`Checks failed under: ${failed.join(', ')}.`);
console.log('Every check holds.');
