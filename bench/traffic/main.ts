// Hits and wrong hits on traffic shaped like real applications', beside an exact cache and a bare threshold.
import { Argument, Command } from 'commander';
import { type Block, type Cell, heading, note, table } from '../../src/evaluate/report/model.js';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { count, rate, rateOf } from '../../src/evaluate/statistics.js';
import { type Outcome, replay } from './replay.js';
import { type Call, WORKLOADS, type Workload } from './workloads.js';

const LAST = 2000;
const LISTED = 20;
const STEP = 500;
const EXACT = { profile: 'exact', volatility: 'allow' };
const THRESHOLD = { profile: 'threshold', minSimilarity: 0.9, volatility: 'allow', consensus: false };

/** A bare threshold knows no verbatim tasks, so the system prompt and the schema that would show one are left out. */
function withoutTask({ calls, ...rest }: Workload): Workload {
  return { ...rest, calls: calls.map((call) => ({ ...call, body: { messages: call.body.messages.slice(1) } })) };
}

const questionOf = ({ body }: Call): string => String(body.messages.at(-1)?.content).slice(-100);
const isHit = ({ hit }: Outcome): boolean => hit;
const isWrong = ({ wrong }: Outcome): boolean => wrong;

function summary(name: string, outcomes: Outcome[]): Cell[] {
  const wrong = rateOf(outcomes.filter(isHit), isWrong);
  return [name, rateOf(outcomes, isHit), rateOf(outcomes.slice(-LAST), isHit), wrong];
}

function details(outcomes: Outcome[]): Block[] {
  const reasons = [...new Set(outcomes.map(({ reason }) => reason))].map((reason) => {
    const some = outcomes.filter((outcome) => outcome.reason === reason);
    return [reason, some.length, count(some, isWrong)];
  });
  const steps = Array.from({ length: Math.ceil(outcomes.length / STEP) }, (_, step) => {
    const some = outcomes.slice(step * STEP, (step + 1) * STEP);
    return `${count(some, isWrong)}/${count(some, isHit)}`;
  });
  const mistakes = outcomes
    .filter(isWrong)
    .map(({ call, served }) => [questionOf(call), call.key, served ? questionOf(served) : null]);
  const lostKeys = new Set(outcomes.filter(isWrong).map(({ call }) => call.key));
  const [worst] = [...lostKeys]
    .map((key) => ({
      key,
      ...rateOf(
        outcomes.filter(({ call }) => call.key === key),
        isWrong,
      ),
    }))
    .sort((a, b) => b.low - a.low);
  return [
    table(['Reason', 'Requests', 'Wrong'], reasons),
    table(['Asked', 'Its key', 'Wrongly got the answer to'], mistakes, LISTED),
    note(`Wrong/hits in each ${STEP} requests: ${steps.join(' ')}`),
    note(worst ? `The answer that lost most: ${worst.key}, ${worst.k} of ${worst.n}.` : 'No answer lost a request.'),
  ];
}

const program = new Command('npm run bench -- traffic')
  .addArgument(new Argument('[workloads...]').choices(Object.keys(WORKLOADS)).default(['support', 'rag', 'classifier']))
  .requiredOption('--data <folder>', 'holds banking77.jsonl, snips.jsonl and sgd-first-turns.jsonl')
  .option('--no-peers', 'run vetocache alone')
  .parse();
const { data, peers } = program.opts<{ data: string; peers: boolean }>();

for (const name of program.processedArgs[0] as (keyof typeof WORKLOADS)[]) {
  const workload = await WORKLOADS[name](data);
  const { calls } = workload;
  const ours = await replay(workload, {});
  const rows = [summary('vetocache', ours)];
  if (peers) {
    rows.push(summary('exact cache', await replay(workload, EXACT)));
    rows.push(summary('threshold 0.9', await replay(withoutTask(workload), THRESHOLD)));
  }
  rows.push(['ceiling', rate(calls.length - new Set(calls.map(({ key }) => key)).size, calls.length), null, null]);
  const blocks = [table(['Cache', 'Hits', `In the last ${LAST}`, 'Wrong, of hits'], rows), heading('vetocache')];
  console.log(renderTerminal({ title: `${name}: ${calls.length} requests`, blocks: [...blocks, ...details(ours)] }));
}
