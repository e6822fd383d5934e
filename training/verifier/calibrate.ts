// Runs labelled pairs through the gate and the model that ships, and sets the two thresholds.
//   npx tsx training/verifier/calibrate.ts WORK [PAIRS.jsonl…] [--strict 0.005 --balanced 0.03] [--write] [--model FOLDER]
// A rate is the share of distinct pairs that a profile may serve. A profile without one keeps its threshold.
// There is no similarity floor here, so a cache serves these pairs or fewer.
import { hash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { z } from 'zod';
import { cacheOptions } from '../../src/core/options.js';
import { packagePath } from '../../src/core/package-path.js';
import { loadPairs, type Pair } from '../../src/evaluate/pairs.js';
import { type Block, type Cell, heading, table } from '../../src/evaluate/report/model.js';
import { renderTerminal } from '../../src/evaluate/report/terminal.js';
import { count, type Rate, rateOf } from '../../src/evaluate/statistics.js';
import { Gate } from '../../src/gate/gate.js';
import type { Score } from '../../src/gate/verifier.js';
import { HARD_VETOES, RULES, type RuleName } from '../../src/gate/vetoes/index.js';
import { openVerifierModel } from '../../src/models/verifier-model.js';

const PROFILES = ['strict', 'balanced'] as const;
const RULE_NAMES = Object.keys(RULES) as RuleName[];
const FILES = ['model.onnx', 'tokenizer.json', 'calibration.json'];

interface Scored extends Pair {
  /** With no hard veto: infinite where the gate serves or refuses without the model. */
  logit: number;
  /** The rules that would refuse it, were they hard. */
  fired: RuleName[];
}

const share = (text: string): number => z.number().min(0).lt(1).parse(Number(text));
const program = new Command()
  .argument('<work>', 'a folder for the logits, which later runs reuse')
  .argument('[pairs...]', 'files of labelled pairs', [join(import.meta.dirname, 'calibration.jsonl')])
  .option('--strict <rate>', 'the share of distinct pairs that strict may serve', share)
  .option('--balanced <rate>', 'the same for balanced', share)
  .option('--model <folder>', 'holds the three files', packagePath('data', 'verifier'))
  .option('--write', 'write calibration.json and SHA256SUMS there')
  .parse();
const [work, files] = program.processedArgs as [string, string[]];
const options = program.opts<{ strict?: number; balanced?: number; model: string; write?: boolean }>();

const read = (name: string): Buffer => readFileSync(join(options.model, name));
const model = await openVerifierModel(read, 1);

/** The model's logit, kept in a file that is named for the model. */
function cachedLogits(): (a: string, b: string) => Promise<number> {
  const version = hash('sha256', Buffer.concat([read('model.onnx'), read('tokenizer.json')])).slice(0, 12);
  const path = join(work, `logits-${version}-${model.calibration.window}.jsonl`);
  mkdirSync(work, { recursive: true });
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  const rows: { a: string; b: string; logit: number | null }[] = lines.map((line) => JSON.parse(line));
  const known = new Map(rows.map(({ a, b, logit }) => [JSON.stringify([a, b]), logit]));
  return async (a, b) => {
    const key = JSON.stringify([a, b]);
    if (!known.has(key)) {
      known.set(key, (await model.logitOf(a, b, -Infinity)) ?? null);
      appendFileSync(path, `${JSON.stringify({ a, b, logit: known.get(key) })}\n`);
    }
    return known.get(key) ?? -Infinity;
  };
}

async function score(pairs: Pair[]): Promise<Scored[]> {
  const [settings, logitOf] = [cacheOptions.parse({}), cachedLogits()];
  let verified = 0;
  async function verify(question: string, [candidate = '']: readonly string[]): Promise<Score[]> {
    verified = await logitOf(question, candidate);
    return [{ passes: true }];
  }
  const open = new Gate(settings, { verify }, { hard: [] });
  const rules = RULE_NAMES.map(
    (name) => [name, new Gate(settings, undefined, { hard: [name], withoutVerifier: 'serve' })] as const,
  );
  const scored: Scored[] = [];
  for (const pair of pairs) {
    const { a, b } = pair;
    const choice = await open.choose(b, [a], '');
    const logit = 'reason' in choice ? -Infinity : choice.stage === 'verifier' ? verified : Infinity;
    const fired: RuleName[] = [];
    for (const [name, gate] of rules) if ('reason' in (await gate.choose(b, [a], ''))) fired.push(name);
    scored.push({ ...pair, logit, fired });
  }
  return scored;
}

const gated = ({ logit, fired }: Scored, hard: readonly RuleName[]): number =>
  fired.some((name) => hard.includes(name)) ? -Infinity : logit;

/** The lowest threshold, to two decimals, that keeps to the profile's rate. */
function thresholdOf(profile: (typeof PROFILES)[number], pairs: Scored[], hard: readonly RuleName[]): number {
  const rate = options[profile];
  if (rate === undefined) return model.calibration[profile];
  const wrong = Float64Array.from(
    pairs.filter(({ reuse }) => !reuse),
    (pair) => gated(pair, hard),
  )
    .sort()
    .reverse();
  const firstRefused = wrong[Math.floor(rate * wrong.length + 1e-9)] ?? Number.NaN;
  if (!Number.isFinite(firstRefused)) program.error(`No threshold serves ${rate} of these distinct pairs.`);
  return (Math.floor(firstRefused * 100) + 1) / 100;
}

/** Reused, then wrong. */
function servedOf(pairs: Scored[], hard: readonly RuleName[], threshold: number): Rate[] {
  const served = (pair: Scored): boolean => gated(pair, hard) >= threshold;
  return [true, false].map((label) =>
    rateOf(
      pairs.filter(({ reuse }) => reuse === label),
      served,
    ),
  );
}

function byFamily(pairs: Scored[], thresholds: number[]): Block {
  const rowOf = (name: string, some: Scored[]): Cell[] => [
    name,
    ...thresholds.flatMap((at) => servedOf(some, HARD_VETOES, at)),
  ];
  const families = [...new Set(pairs.map(({ family }) => family))].sort();
  const rows = families.map((name) =>
    rowOf(
      name ?? '(none)',
      pairs.filter(({ family }) => family === name),
    ),
  );
  return table(['Family', ...PROFILES.flatMap((name) => [`${name}: reused`, 'wrong'])], [rowOf('ALL', pairs), ...rows]);
}

/** Each rule switched to what it is not. Where a rate is given, the threshold is set again, so the errors are alike. */
function ablation(pairs: Scored[]): Block {
  const outcomes = (hard: readonly RuleName[]): Cell[] =>
    PROFILES.flatMap((profile) => servedOf(pairs, hard, thresholdOf(profile, pairs, hard)).map(({ k }) => k));
  const rows = RULE_NAMES.map((name): Cell[] => {
    const isHard = HARD_VETOES.includes(name);
    const fires = [true, false].map((label) =>
      count(pairs, ({ reuse, fired }) => reuse === label && fired.includes(name)),
    );
    const hard = isHard ? HARD_VETOES.filter((other) => other !== name) : [...HARD_VETOES, name];
    return [`${name} ${isHard ? 'not hard' : 'hard'}`, ...fires, ...outcomes(hard)];
  });
  return table(
    ['With', 'Fires: reuse', 'distinct', ...PROFILES.flatMap((name) => [`${name}: reused`, 'wrong'])],
    [['no change', null, null, ...outcomes(HARD_VETOES)], ...rows],
  );
}

const pairs = await score((await loadPairs(files)).pairs);
const [strict = 0, balanced = 0] = PROFILES.map((profile) => thresholdOf(profile, pairs, HARD_VETOES));
const blocks = [byFamily(pairs, [strict, balanced]), heading('Ablation'), ablation(pairs)];
process.stdout.write(renderTerminal({ title: `Thresholds: strict ${strict}, balanced ${balanced}`, blocks }));

if (options.write) {
  if (strict < balanced) program.error('strict would be looser than balanced, so nothing was written.');
  const calibration = `{ "window": ${model.calibration.window}, "strict": ${strict}, "balanced": ${balanced} }\n`;
  writeFileSync(join(options.model, 'calibration.json'), calibration);
  const sums = FILES.map((name) => `${hash('sha256', read(name))}  ${name}\n`);
  writeFileSync(join(options.model, 'SHA256SUMS'), sums.join(''));
}
