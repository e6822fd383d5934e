// The trained models on the held-out sets, through the proxy with its defaults.
import { Argument, Command } from 'commander';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { plotCurves } from './curves.js';
import { measureKinds } from './kinds.js';
import { measurePairs } from './pairs.js';

const program = new Command('npm run bench -- accuracy')
  .addArgument(new Argument('[suites...]').choices(['kinds', 'pairs', 'curves']).default(['kinds', 'pairs']))
  .option('--chart <file>', 'where `curves` writes its chart', 'docs/images/gate.svg')
  .parse();

const SUITES = { kinds: measureKinds, pairs: measurePairs, curves: () => plotCurves(program.opts().chart) };

for (const name of program.processedArgs[0] as (keyof typeof SUITES)[]) {
  console.log(renderTerminal(await SUITES[name]()));
}
