// Turns labelled requests into what the package itself would feed the model. README.md in this folder has the commands.
import { readFileSync, writeFileSync } from 'node:fs';
import { defaultEmbedder } from '../../src/models/local-embedder.js';
import { featuresOf, instructionExcerpt, requestExcerpt } from '../../src/models/request-kind-features.js';
import { splitPrompt } from '../../src/text/question.js';

interface Row {
  text: string;
  kind: string;
  role?: 'instruction';
}

const [input = '', output = ''] = process.argv.slice(2);
const embedder = defaultEmbedder(1, undefined);

/** The package reads a long prompt's question, and the whole prompt too, since the question may be part of a text to work on. */
function inputsOf({ text, kind, role }: Row): { excerpt: string; embedded: string }[] {
  if (role) return [{ excerpt: instructionExcerpt(text), embedded: instructionExcerpt(text) }];
  const { question } = splitPrompt(text, { minLength: 300, patterns: [] });
  const texts = new Set(kind === 'verbatim' ? [text] : [text, question]);
  return [...texts].map((embedded) => ({ excerpt: requestExcerpt(embedded), embedded }));
}

const lines: string[] = [];
for (const line of readFileSync(input, 'utf8').trim().split('\n')) {
  const row: Row = JSON.parse(line);
  for (const { excerpt, embedded } of inputsOf(row)) {
    // One text at a time, since a batch changes a quantised model's vectors a little.
    const [numbers = []] = (await embedder.embed?.([embedded], AbortSignal.timeout(60_000))) ?? [];
    const vector = Buffer.from(Float32Array.from(numbers).buffer).toString('base64');
    lines.push(JSON.stringify({ ...row, features: featuresOf(excerpt), vector }));
  }
}
writeFileSync(output, lines.join('\n'));
await embedder.close?.();
