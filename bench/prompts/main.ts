import { table } from '../../src/evaluate/report/model.js';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { createCache } from '../../src/index.js';
import { measureReuse, PRESENTATIONS, samplePairs, VARIABLES } from './measure.js';

const pairs = await samplePairs();
const cache = await createCache({ variables: VARIABLES, embedderTimeoutMs: 60_000 });
const rows = [];
for (const name of Object.keys(PRESENTATIONS)) {
  const { reused, wrong } = await measureReuse(cache, pairs, name);
  rows.push([name, reused, wrong]);
}
await cache.close();
console.log(renderTerminal({ title: 'Reuse by shape of prompt', blocks: [table(['Shape', 'Reused', 'Wrong'], rows)] }));
