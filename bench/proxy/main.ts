// The proxy under load from wrk, before a mock upstream on loopback.

import { resolve } from 'node:path';
import { Command } from 'commander';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { wholeNumber } from '../arguments.js';
import { exactHits } from './exact.js';
import { againstLitellm } from './litellm.js';
import { costOfLogs } from './logs.js';
import type { Options } from './options.js';
import { realRequests } from './requests.js';
import { semanticHits } from './semantic.js';

const SUITES = {
  exact: exactHits,
  logs: costOfLogs,
  semantic: semanticHits,
  litellm: againstLitellm,
  requests: realRequests,
};

const program = new Command('npm run bench -- proxy')
  .argument('[suites...]', `any of ${Object.keys(SUITES).join(', ')}`, ['exact', 'semantic'])
  .option('--runs <count>', 'the runs to take the median of', wholeNumber, 5)
  .option('--seconds <count>', 'the length of a run', wholeNumber, 2)
  .option('--connections <count>', 'the connections to keep busy', wholeNumber, 64)
  .option('--serve-flags <flags>', 'more flags for `vetocache serve`', (text) => text.split(' '), [])
  .option(
    '--litellm <file>',
    "LiteLLM's executable, from `pip install 'litellm[proxy]'`",
    (path) => resolve(path),
    'litellm',
  )
  .option('--data <folder>', 'JSON Lines files of text, intent and slots, for the requests suite')
  .parse();

for (const name of program.processedArgs[0] as string[]) {
  if (!Object.hasOwn(SUITES, name)) program.error(`There is no suite named "${name}".`);
  console.log(renderTerminal(await SUITES[name as keyof typeof SUITES](program.opts<Options>())));
}
