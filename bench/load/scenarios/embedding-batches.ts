import { pipeline } from 'node:stream/promises';
import { closedLoop } from '../../../src/evaluate/load.js';
import { vectorSource } from '../../../src/evaluate/synthetic-vectors.js';
import { megabytes, type Scenario } from '../scenario.js';
import { isAnswered, NO_STORE } from '../tenant.js';

const INPUTS = 2048;
const DIMENSIONS = 3072;

let vector: Buffer | undefined;

/** One reply, in pieces. Every input gets the same vector, so that the mock does no work. */
function* reply(): Generator<string | Buffer> {
  vector ??= Buffer.from(
    Array.from(vectorSource({ dimensions: DIMENSIONS, distribution: 'broad' })(), (value) => value.toFixed(9)).join(),
  );
  yield '{"object":"list","data":[';
  for (let index = 0; index < INPUTS; index++) {
    yield `${index > 0 ? ']},' : ''}{"object":"embedding","index":${index},"embedding":[`;
    yield vector;
  }
  yield `]}],"model":"text-embedding-3-large","usage":{"prompt_tokens":${INPUTS},"total_tokens":${INPUTS}}}`;
}

export const embeddingBatches: Scenario = {
  title: 'Embedding batches of 2,048 × 3,072, all at once, no-store',
  unit: 'batches',
  count: 16,
  onEmbeddings(request, response) {
    request.resume().on('end', () => {
      pipeline(reply, response.writeHead(200, { 'content-type': 'application/json' })).catch(() => response.destroy());
    });
  },
  async run({ busy }, count) {
    const bytes = [...reply()].reduce((total, { length }) => total + length, 0);
    await closedLoop({ clients: count, count }, (batch) => {
      const input = Array.from({ length: INPUTS }, (_, at) => `Passage ${at} of batch ${batch}`);
      return busy.post('/v1/embeddings', JSON.stringify({ model: 'text-embedding-3-large', input }), NO_STORE);
    });
    const answered = busy.replies.filter(isAnswered);
    const whole = answered.length > 0 && answered.every((each) => each.bytes === bytes);
    return () => [[`${answered.length} replies of ${megabytes(bytes)} MB arrive whole`, whole]];
  },
};
