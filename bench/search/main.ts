import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { messageOf } from '../../src/core/errors.js';
import { KERNEL_NAMES } from '../../src/search/layout.js';
import { wholeNumber } from '../arguments.js';
import { exact } from './exact.js';
import { headline } from './headline.js';
import { hnsw } from './hnsw.js';
import { inline } from './inline.js';
import { kernels } from './kernels.js';
import { overview } from './overview.js';
import { real } from './real.js';
import { scale } from './scale.js';
import { service } from './service.js';

function count(flags: string, description: string, fallback: number): Option {
  return new Option(flags, description).default(fallback).argParser(wholeNumber);
}

const program = new Command('npm run bench -- search');
const duration = (): Option => count('--duration-ms <ms>', 'of each timing', 1000);
const kernel = (): Option => new Option('--kernel <name>', 'in place of the fastest').choices(KERNEL_NAMES);
const dimensions = (): Option => count('--dimensions <n>', 'of the vectors', 1536);

function suite(name: string, description: string, isDefault = false): Command {
  return program
    .command(name, { isDefault })
    .description(description)
    .option('--work <folder>', 'keeps vectors and graphs between runs', join(tmpdir(), 'vetocache-bench'))
    .addOption(count('--runs <n>', 'to take the median of', 5))
    .addOption(duration());
}

function suiteWithPeers(name: string, description: string, isDefault = false): Command {
  return suite(name, description, isDefault)
    .addOption(kernel())
    .option('--python <path>', 'with bench/search/python/requirements.txt', 'python3');
}

suiteWithPeers('headline', 'against NumPy, Faiss and hnswlib, at the floor that serve uses', true)
  .addOption(count('--graph-rows <n>', 'the largest HNSW graph; 200,000 take minutes, once, and 4 GB of disk', 200_000))
  .option('--chart <file>', 'draws the result as SVG')
  .action(headline);
program
  .command('overview')
  .description('50,000 × 1,536 with 1 and 64 clients, with no peers')
  .addOption(duration())
  .addOption(kernel())
  .action(overview);
suiteWithPeers('peers', 'against NumPy and Faiss, on each kind of vectors')
  .addOption(count('--rows <n>', 'in the index', 50_000))
  .addOption(dimensions())
  .option('--all-peers', 'also Faiss Panorama and USearch’s exact search')
  .option('--chart <file>', 'draws the result on natural vectors as SVG')
  .action(exact);
suiteWithPeers('hnsw', 'against HNSW graphs, size by size')
  .addOption(count('--rows <n>', 'the largest size; a million take 6 GB of disk and 9 GB of memory', 1_000_000))
  .action(hnsw);
suiteWithPeers('real', 'on the default model’s embeddings')
  .argument('<folder>', 'of JSON Lines files whose rows have a "text"')
  .action(real);
suite('kernels', 'every kernel that this CPU can run').action(kernels);
suite('inline', 'the calling thread against the pool, size by size').addOption(dimensions()).action(inline);
suite('service', 'writes, fixed arrival rates and event-loop delay').action(service);
suite('scale', 'memory, filling, saving, loading and growth')
  .addOption(count('--rows <n>', 'the larger size', 500_000))
  .addOption(dimensions())
  .action(scale);

await program.parseAsync().catch((error) => program.error(messageOf(error)));
