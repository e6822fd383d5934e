// Replicas as processes of their own, on a temporary SQLite file or on the store that is named.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, Command } from 'commander';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { load, soak } from './footprint.js';
import { hitRate, invalidation } from './sharing.js';

const SUITES = { load, 'hit-rate': hitRate, invalidation, soak };
const NAMES = Object.keys(SUITES);

const program = new Command('npm run bench -- store')
  .addArgument(new Argument('[suites...]').choices(NAMES).default(NAMES))
  .option('--store <location>', 'an empty store that the benchmark may fill and empty; a temporary file by default')
  .parse();

const folder = mkdtempSync(join(tmpdir(), 'vetocache-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
for (const name of program.processedArgs[0] as (keyof typeof SUITES)[]) {
  const store: string = program.opts().store ?? join(folder, `${name}.db`);
  if (store === 'memory' && name !== 'soak') program.error(`The ${name} suite needs a store that processes can share.`);
  console.log(renderTerminal(await SUITES[name](store).catch((error) => program.error(error.message))));
}
