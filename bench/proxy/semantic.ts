import { cacheOptions } from '../../src/core/options.js';
import { ThreadBudget } from '../../src/core/thread-budget.js';
import { closedLoop, type LoadResult } from '../../src/evaluate/load.js';
import { Random } from '../../src/evaluate/random.js';
import { percent } from '../../src/evaluate/report/format.js';
import { type Cell, note, type Report, table } from '../../src/evaluate/report/model.js';
import { median } from '../../src/evaluate/statistics.js';
import { normalForm } from '../../src/gate/normal-form.js';
import { Embeddings } from '../../src/models/embeddings.js';
import { openEmbedder } from '../../src/models/open-embedder.js';
import { ShippedVerifier } from '../../src/models/verifier.js';
import { availableThreads } from '../../src/search/threads.js';
import { ask, storeAll } from './client.js';
import type { Options } from './options.js';
import { type Server, startVetocache } from './servers.js';
import { startUpstream } from './upstream.js';
import { QUESTIONS, type Question } from './workload.js';
import { interleave, medianCells, ratios, runHits } from './wrk.js';

const VERIFIED_PER_RUN = 400;
const MISSES = 300;
const OPENINGS = ['Hi, h', 'Hello! H', 'hey, h', 'Good morning. H', 'h'];
const ENDINGS = ['', '? Thanks!', ', please?'];

const rewordingOn = ({ task }: Question): string => `How can I ${task}?`;

/** The two models in this process, run as the proxy runs them. */
async function startModels(): Promise<{ embeddings: Embeddings; verifier: ShippedVerifier } & AsyncDisposable> {
  const [threads, deadlineMs, notify] = [availableThreads(), 60_000, console.error];
  const model = await openEmbedder(cacheOptions.parse({}), threads);
  const embeddings = new Embeddings(model, deadlineMs, notify);
  const budget = model.budget ?? new ThreadBudget(threads);
  const verifier = new ShippedVerifier({ threads, budget, deadlineMs, notify, remembers: false });
  await Promise.all([embeddings.start(), verifier.start()]);
  const close = async (): Promise<void> => void (await Promise.all([embeddings.close(), verifier.close()]));
  return { embeddings, verifier, [Symbol.asyncDispose]: close };
}

function rowsOf(names: [peer: string, ours: string], { peer, ours }: Record<'peer' | 'ours', LoadResult[]>): Cell[][] {
  const shares = ratios(ours, peer);
  return [
    [names[0], ...medianCells(peer), '', ''],
    [names[1], ...medianCells(ours), percent(median(shares)), shares.map(percent).join(' ')],
  ];
}

async function lightRewordings(
  proxy: Server,
  stored: Question[],
  { runs, seconds, connections }: Options,
): Promise<Cell[][]> {
  const load = { seconds, connections, novel: true };
  const questions = stored.map((question) => question.stored);
  const variantsOf = ({ task }: Question): string[] =>
    OPENINGS.flatMap((opening) => ENDINGS.map((ending) => `${opening}ow do I ${task}${ending}`));
  // After a verb such as "print", the closing words may be the text that is meant, so they are no light rewording.
  const light = stored.flatMap((question) =>
    variantsOf(question).filter((text) => normalForm(text) === normalForm(question.stored)),
  );
  const shuffled = new Random(1).shuffled(light);
  const results = await interleave(runs, {
    peer: async () => (await runHits(proxy, { ...load, questions }, 'exact'))[0],
    ours: async () => (await runHits(proxy, { ...load, questions: shuffled }, 'semantic'))[0],
  });
  return rowsOf(['Exact hits, on new bodies', 'Light rewordings'], results);
}

export async function semanticHits(options: Options): Promise<Report> {
  const { runs, serveFlags, connections } = options;
  await using upstream = await startUpstream();
  await using proxy = await startVetocache(upstream, serveFlags);
  const stored = await storeAll(proxy, QUESTIONS);
  const rows = await lightRewordings(proxy, stored, options);

  await using models = await startModels();
  // A rewording needs the models only once, so each is sent once.
  const tasks = new Random(1).shuffled(stored);
  const load = { clients: connections, count: Math.min(VERIFIED_PER_RUN, Math.floor(tasks.length / (runs + 1))) };
  const tally = { sent: 0, hits: 0 };
  const verified = await interleave(runs, {
    peer: () =>
      closedLoop(load, async (turn) => {
        const task = tasks[tally.sent + turn] as Question;
        await models.embeddings.embed(rewordingOn(task), '');
        await models.verifier.verify(rewordingOn(task), [task.stored], '');
      }),
    ours: () =>
      closedLoop(load, async () => {
        if ((await ask(proxy, rewordingOn(tasks[tally.sent++] as Question))).reason === 'semantic') tally.hits++;
      }),
  });
  rows.push(...rowsOf(['Embedder and verifier alone', 'Rewordings that need both'], verified));

  // Every candidate has another number, so none reaches the verifier.
  const newQuestion = (turn: number): string => `How do I fix error ${1000 + turn} on the printer?`;
  const medianMs = async (operation: (question: string) => Promise<unknown>): Promise<number> =>
    (await closedLoop({ clients: 1, count: MISSES }, (turn) => operation(newQuestion(turn)))).p50Ms;
  const embeddingMs = await medianMs((question) => models.embeddings.embed(question, ''));
  const directMs = await medianMs((question) => ask(upstream, question));
  const addedMs = (await medianMs((question) => ask(proxy, question))) - directMs;
  return {
    title: `Semantic hits on ${stored.length} stored requests, ${connections} connections`,
    blocks: [
      table(['Load', 'Requests/s', 'p50 ms', 'p99 ms', 'Of the row above', 'In each run'], rows),
      note(`${tally.hits} of the ${tally.sent} rewordings that need both models were served.`),
      note(
        `A miss with no candidate for the verifier takes ${addedMs.toFixed(2)} ms longer than a direct call, at the median: ${(addedMs / embeddingMs).toFixed(1)} embeddings of ${embeddingMs.toFixed(2)} ms.`,
      ),
    ],
  };
}
