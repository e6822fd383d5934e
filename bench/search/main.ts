import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { messageOf } from '../../src/core/errors.js';
import { wholeNumber } from '../arguments.js';
import { hnsw } from './hnsw.js';
import { inline } from './inline.js';
import { kernels } from './kernels.js';
import { overview } from './overview.js';
import { real } from './real.js';
import { scale } from './scale.js';
import { service } from './service.js';
import { targets } from './targets.js';

function count(flags: string, description: string, fallback: number): Option {
  return new Option(flags, description).default(fallback).argParser(wholeNumber);
}

const program = new Command('npm run bench -- search');
const duration = (): Option => count('--duration-ms <ms>', 'of each timing', 1000);
const dimensions = (): Option => count('--dimensions <n>', 'of the vectors', 1536);

function suite(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option('--work <folder>', 'keeps vectors and graphs between runs', join(tmpdir(), 'vetocache-bench'))
    .addOption(count('--runs <n>', 'to take the median of', 5))
    .addOption(duration());
}

function suiteWithPeers(name: string, description: string): Command {
  return suite(name, description).option('--python <path>', 'with bench/search/python/requirements.txt', 'python3');
}

program
  .command('overview', { isDefault: true })
  .description('50,000 × 1,536 with 1 and 64 clients')
  .addOption(duration())
  .action(overview);
suiteWithPeers('peers', 'against NumPy and Faiss')
  .addOption(count('--rows <n>', 'in the index', 50_000))
  .addOption(dimensions())
  .option('--all-peers', 'also Faiss Panorama and USearch’s exact search')
  .option('--chart <file>', 'draws the result as SVG')
  .action(targets);
suiteWithPeers('hnsw', 'against HNSW graphs, size by size')
  .addOption(count('--rows <n>', 'the largest size; a million take 6 GB of disk and 9 GB of memory', 1_000_000))
  .action(hnsw);
suiteWithPeers('real', 'on the default model’s embeddings')
  .argument('<folder>', 'of JSON Lines files whose rows have a "text"')
  .action(real);
suite('kernels', 'every kernel that this CPU can run').action(kernels);
suite('inline', 'the calling thread against the pool, size by size').addOption(dimensions()).action(inline);
suite('service', 'writes, fixed arrival rates and event-loop delay').action(service);
suite('scale', 'memory, loading and growth to 500,000 rows').addOption(dimensions()).action(scale);

await program.parseAsync().catch((error) => program.error(messageOf(error)));
