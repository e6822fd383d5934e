import { isObject } from '../core/json.js';
import type { Settings } from '../core/options.js';
import { citesByPosition, ranksPassages } from './citations.js';
import { type SplitPrompt, splitPrompt } from './question.js';
import type { Span } from './term.js';

/** A number that closes a short label, as in `[2]`, `Passage 2:` and `<doc id="2">`. */
const LABEL = /^(\D{0,40})(\d{1,3})(?=[\]):>"'\n]|\. )/;
/** A heading between two passages may give them different standing, so neither moves past it. */
const HEADING = /[\p{L}\p{N}]/u;

function passagesIn(text: string, pattern: RegExp): Span[] {
  return [...text.matchAll(pattern)].flatMap(({ 0: whole, index }) => {
    const start = index + whole.length - whole.trimStart().length;
    const trimmed = whole.trim();
    return trimmed ? { start, end: start + trimmed.length, text: trimmed } : [];
  });
}

/** The texts without their running numbers. Any other number, such as a year or an id, is part of its passage. */
function unnumbered(passages: Span[]): string[] {
  const labels = passages.map(({ text }) => LABEL.exec(text));
  const numbers = labels.map((label) => Number(label?.[2])).sort((a, b) => a - b);
  const first = numbers[0] === 0 ? 0 : 1;
  const running = numbers.every((number, at) => number === first + at && labels[at]?.[1] === labels[0]?.[1]);
  return passages.map(({ text }) => (running ? text.replace(LABEL, '$1\0') : text));
}

/** The text around the passages, and each run of them, sorted. */
function takeApart(text: string, pattern: RegExp): { gaps: string[]; runs: string[][] } {
  const passages = passagesIn(text, pattern);
  const gaps = [...passages, undefined].map((passage, at) => text.slice(passages[at - 1]?.end ?? 0, passage?.start));
  const runs: string[][] = [];
  for (const [at, passage] of unnumbered(passages).entries()) {
    if (at === 0 || HEADING.test(gaps[at] as string)) runs.push([]);
    runs.at(-1)?.push(passage);
  }
  return { gaps, runs: runs.map((run) => run.sort()) };
}

/** JSON in a form that is the same for every order of its passages. Nothing, where their order may matter. */
export function sortPassages(
  json: unknown,
  pattern: RegExp,
  question: string,
): { value: unknown; passages: string[] } | undefined {
  const parts: ReturnType<typeof takeApart>[] = [];
  const sort = (value: unknown): unknown => {
    if (typeof value === 'string') return parts[parts.push(takeApart(value, pattern)) - 1];
    if (Array.isArray(value)) return value.map(sort);
    return isObject(value) ? Object.entries(value).map(([key, member]) => [key, sort(member)]) : value;
  };
  const value = sort(json);
  const runs = parts.flatMap((part) => part.runs);
  if (!runs.some((run) => run.length > 1) || parts.some(({ gaps }) => gaps.some(ranksPassages))) return undefined;
  const passages = runs.flat();
  return citesByPosition(question, passages) ? undefined : { value, passages };
}

/** Like `splitPrompt`, but the question is never one of several passages, nor holds them, however short the prompt. */
export function splitBesidePassages(
  prompt: string,
  { questionExtraction, passages: option }: Pick<Settings, 'questionExtraction' | 'passages'>,
): SplitPrompt {
  const usual = splitPrompt(prompt, questionExtraction);
  const passages = option && questionExtraction ? passagesIn(prompt, option.pattern) : [];
  if (!questionExtraction || passages.length < 2) return usual;
  const isBeside = ({ surroundings: [before, after] }: SplitPrompt): boolean =>
    passages.every(({ start, end }) => end <= before.length || start >= prompt.length - after.length);
  if (isBeside(usual)) return usual;
  const found = splitPrompt(prompt, { ...questionExtraction, minLength: 0 });
  return isBeside(found) ? found : usual;
}
