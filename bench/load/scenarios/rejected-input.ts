import { json } from 'node:stream/consumers';
import { closedLoop } from '../../../src/evaluate/load.js';
import { hashedEmbedder } from '../../../src/models/hashed-embedder.js';
import { QUESTIONS, type Question } from '../../proxy/workload.js';
import type { Scenario } from '../scenario.js';

const REJECTED_WORD = 'unembeddable';
const UNAVAILABLE = 'MISS embedder_unavailable';

export const rejectedInput: Scenario = {
  title: 'Inputs that a remote embedder rejects, each beside one that it takes',
  unit: 'rejected inputs',
  count: 100,
  options: ({ upstreamUrl }) => ({ embedder: 'openai:mock', embedderUrl: upstreamUrl }),
  /** As providers do, it fails a whole batch for one bad input. */
  async onEmbeddings(request, response) {
    const { input } = (await json(request)) as { input: string[] };
    if (input.some((text) => text.includes(REJECTED_WORD))) return void response.writeHead(400).end();
    const vectors = (await hashedEmbedder.embed?.(input, new AbortController().signal)) ?? [];
    const data = vectors.map((vector, index) => ({ index, embedding: Array.from(vector) }));
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ data }));
  },
  async run({ busy }, count) {
    let alone = 0;
    await closedLoop({ clients: 4, count }, async (turn) => {
      const [bad, good] = await Promise.all([
        busy.ask(`What does ${REJECTED_WORD} mean in error ${turn}?`),
        busy.ask((QUESTIONS[turn] as Question).stored),
      ]);
      if (bad.result === UNAVAILABLE && good.result !== UNAVAILABLE) alone++;
    });
    return ({ degraded }) => [
      [`each rejected input misses alone: ${alone}`, alone === count],
      ['/health says ok', !degraded],
    ];
  },
};
