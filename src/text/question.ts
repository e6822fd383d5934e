import type { Settings } from '../core/options.js';
import * as cues from './question-cues.js';
import type { Span } from './term.js';

const LONGEST_QUESTION = 600;
/** A longer line is taken for the edge of the document, unless it stands apart. */
const LONGEST_WHOLE_LINE = 250;
/** A question is looked for only this near the ends of a prompt, which bounds the work on a huge one. */
const REACH = 4000;
const MOST_BOILERPLATE_LINES = 6;
const MARK_REACH = 40;
const OUTER_SENTENCES = 8;

const LINES = /\S(?:.*\S)?/g;
const SENTENCES = /\S.*?(?:(?<!\b[A-Z](?=\.))[.!?؟]["')”]?(?=\s)|[。！？]|(?<=\S)(?=\s*$))/gm;

export interface SplitPrompt {
  question: string;
  /** What stands before and after the question. It must match exactly. */
  surroundings: [string, string];
}

const spanOf = (prompt: string, start: number, end: number): Span => ({ start, end, text: prompt.slice(start, end) });

/** A match stands for its group `question`, else its first group, else all of itself. */
function spansOf(pattern: RegExp, { text, start: offset }: Span): Span[] {
  return [...text.matchAll(pattern)].map(({ 0: whole, index, indices }) => {
    const [start, end] = indices?.groups?.question ?? indices?.[1] ?? [index, index + whole.length];
    return { start: offset + start, end: offset + end, text: text.slice(start, end) };
  });
}

/** The start and the end of a text, or all of a short one. */
function endsOf(text: string, reach: number): Span[] {
  if (text.length <= 2 * reach) return [spanOf(text, 0, text.length)];
  return [spanOf(text, 0, reach), spanOf(text, text.length - reach, text.length)];
}

const asksSomething = (span: Span | undefined): boolean =>
  span !== undefined && spansOf(SENTENCES, span).some(({ text }) => cues.asks(text));

const isShortProse = ({ text }: Span): boolean =>
  text.length <= LONGEST_WHOLE_LINE && !cues.NOT_PROSE.test(text) && !text.endsWith(':');

const isOpen = (prompt: string, { end }: Span): boolean =>
  !cues.ANSWERED.test(prompt.slice(end, end + LONGEST_WHOLE_LINE));

/** The first of `pieces`, which run inwards from an end of the prompt, and those next to it that `belong`. */
function runOf(prompt: string, pieces: Span[], belongs: (piece: Span) => boolean): Span | undefined {
  const stop = pieces.findIndex((piece, at) => at > 0 && !belongs(piece));
  const [first, last] = [pieces[0], pieces.at(stop < 0 ? -1 : stop - 1)];
  return first && last && spanOf(prompt, Math.min(first.start, last.start), Math.max(first.end, last.end));
}

/** What stands at one end of the prompt, inside any boilerplate: a line, a list of questions, or a few sentences. */
function edgeOf(prompt: string, side: 'opening' | 'closing'): Span | undefined {
  const inwards = (spans: Span[]): Span[] => (side === 'opening' ? spans : spans.reverse());
  const lines = inwards(spansOf(LINES, inwards(endsOf(prompt, REACH))[0] as Span));
  const isBoilerplate = ({ text }: Span): boolean => text.length <= LONGEST_QUESTION && cues.BOILERPLATE.test(text);
  const at = lines.slice(0, MOST_BOILERPLATE_LINES + 1).findIndex((line) => !isBoilerplate(line));
  const line = lines[at];
  if (!line) return undefined;

  const standsApart = /\n\s*\n\s*$/.test(prompt.slice(Math.max(0, line.start - 8), line.start));
  const sentences = inwards(spansOf(SENTENCES, line));
  const belongs = ({ text }: Span): boolean => cues.asks(text) || cues.ASIDE.test(text);
  const whole = line.text.length <= LONGEST_WHOLE_LINE || (standsApart && sentences.every(belongs));
  const span = whole
    ? runOf(prompt, lines.slice(at), ({ text }) => text.length <= LONGEST_WHOLE_LINE && cues.QUESTION_MARK.test(text))
    : runOf(prompt, sentences, belongs);
  if (!span || span.text.length > LONGEST_QUESTION) return undefined;
  return spanOf(prompt, span.start + (cues.INTRODUCTION.exec(span.text)?.[0].length ?? 0), span.end);
}

/** The questions that follow a label such as "Question:", without those that are answered already. */
function labelledIn(prompt: string): (Span & { strong: boolean })[] {
  return endsOf(prompt, REACH).flatMap((end) =>
    [...end.text.matchAll(cues.LABEL)].flatMap(({ 0: label, index, groups }) => {
      const start = end.start + index + label.length;
      const rest = prompt.slice(start, start + 2 * LONGEST_QUESTION);
      const toNextPart = rest.search(cues.AFTER_LABELLED);
      const length = toNextPart > LONGEST_QUESTION ? rest.search(/\s*\n/) : toNextPart;
      if (length <= 0 || length > LONGEST_QUESTION || cues.ANSWERED.test(rest.slice(length))) return [];
      // An indented `query:` in lower case is a key in code.
      const strong = groups?.strong !== undefined && !/^\s+[a-z]/.test(label);
      return [{ ...spanOf(prompt, start, start + length), strong }];
    }),
  );
}

/** Several questions that are marked alike are the document's own. */
const sole = (spans: Span[]): Span | undefined => (spans.length === 1 ? spans[0] : undefined);

/** A short line that asks something a little way in from either end, behind instructions that no cue knows. */
function innerQuestion(prompt: string): Span | undefined {
  const lines = endsOf(prompt, REACH).flatMap((end) => spansOf(LINES, end));
  const nearEnds = [...lines.slice(-MOST_BOILERPLATE_LINES).reverse(), ...lines.slice(0, MOST_BOILERPLATE_LINES)];
  return nearEnds.find((line) => isShortProse(line) && asksSomething(line) && isOpen(prompt, line));
}

/** Where neither edge asks, the request is keywords or in another language, or else it stands further in. */
function likeliest(prompt: string, opening: Span | undefined, closing: Span | undefined): Span | undefined {
  const edges = [closing, opening].flatMap((span) => (span && isShortProse(span) ? span : []));
  const keywords = edges.find(({ text }) => !/[.!。]$/.test(text));
  if (keywords && keywords === closing) return keywords;
  return innerQuestion(prompt) ?? keywords ?? edges.sort((a, b) => a.text.length - b.text.length)[0];
}

const isJson = (prompt: string): boolean => /^\s*\{\s*"/.test(prompt) && prompt.trimEnd().endsWith('}');

function findQuestion(prompt: string): Span | undefined {
  const marked = (pattern: RegExp): Span[] => endsOf(prompt, REACH).flatMap((end) => spansOf(pattern, end));
  if (isJson(prompt)) return sole(marked(cues.JSON_FIELD));

  const [opening, closing] = [edgeOf(prompt, 'opening'), edgeOf(prompt, 'closing')];
  const [labelled, tagged] = [labelledIn(prompt), marked(cues.TAGGED)];
  const closes = ({ end }: Span): boolean =>
    end > (closing?.start ?? Infinity) ||
    (prompt.length - end < LONGEST_WHOLE_LINE && cues.BOILERPLATE.test(prompt.slice(end).trim()));
  const opens = ({ start, text }: Span): boolean => start < (opening?.end ?? 0) && cues.asks(text);
  return (
    [...tagged, ...labelled].findLast(closes) ??
    sole(tagged) ??
    sole(labelled.filter(({ strong }) => strong)) ??
    [closing, labelled.find(opens), opening].find(asksSomething) ??
    likeliest(prompt, opening, closing)
  );
}

function isQuoted(prompt: string, { start }: Span): boolean {
  const before = prompt.slice(0, start);
  return ['```', '~~~\n', '"""'].some((fence) => before.split(fence).length % 2 === 0);
}

/** The sentences at either end of a text, where a task would stand. */
function outerSentences(text: string): Span[] {
  const sentences = endsOf(text, REACH).flatMap((end) => spansOf(SENTENCES, end));
  return sentences.filter((_, at) => at < OUTER_SENTENCES || at >= sentences.length - OUTER_SENTENCES);
}

/** What else the prompt asks for, apart from `span`. */
function tasksBeside(prompt: string, span: Span): string[] {
  const fields = isJson(prompt) && spansOf(cues.JSON_STRING, spanOf(prompt, 0, prompt.length));
  const texts = fields
    ? fields.filter(({ start }) => start !== span.start).map(({ text }) => text.replaceAll('\\n', '\n'))
    : [`${prompt.slice(0, span.start)}\n${prompt.slice(span.end)}`];
  const isTask = ({ text }: Span): boolean =>
    (cues.asks(text) || cues.EXAMINES.test(text)) && !cues.NOT_PROSE.test(text) && !cues.BOILERPLATE.test(text);
  return texts.flatMap((text) =>
    outerSentences(text)
      .filter((sentence) => sentence.text.length <= LONGEST_QUESTION && isTask(sentence) && isOpen(text, sentence))
      .map((sentence) => sentence.text),
  );
}

/** Whether what looks like the question may be the subject of another: `select name from users`, under "Is it valid?" */
function isMaterial(prompt: string, span: Span): boolean {
  const asks = asksSomething(span);
  const isQuery = cues.QUERY_MARK.test(prompt.slice(Math.max(0, span.start - MARK_REACH), span.start));
  if (isQuery && (!asks || cues.NOT_PROSE.test(span.text))) return true;
  const inDoubt = isQuery || !asks || isJson(prompt);
  return tasksBeside(prompt, span).some((text) => inDoubt || cues.ABOUT_QUESTION.test(text));
}

/** The gate forgives a rewording, so it must not be handed code or a quotation. */
function safeQuestion(prompt: string): Span | undefined {
  const span = findQuestion(prompt);
  return span && !isQuoted(prompt, span) && !isMaterial(prompt, span) ? span : undefined;
}

/** Where a prompt is a document and a question, tells them apart; otherwise all of it is the question. */
export function splitPrompt(prompt: string, settings: Settings['questionExtraction']): SplitPrompt {
  let span: Span | undefined;
  if (settings) {
    const all = spanOf(prompt, 0, prompt.length);
    for (const pattern of settings.patterns) span ??= spansOf(pattern, all).findLast(({ text }) => text.trim());
    if (!span && prompt.length >= settings.minLength) {
      span = safeQuestion(prompt);
      // Too little is left to be a document: this is one long question.
      if (span && prompt.length - span.text.length < settings.minLength / 2) span = undefined;
    }
  }
  if (!span) return { question: prompt, surroundings: ['', ''] };
  // A copy, since a slice would keep the whole prompt in memory for as long as anything holds the question.
  return { question: structuredClone(span.text), surroundings: [prompt.slice(0, span.start), prompt.slice(span.end)] };
}

/** The sentences at the ends of a text beside the question that ask something too, and are not answered there. */
export function asksWithin(text: string): string[] {
  const sentences = endsOf(text, LONGEST_QUESTION).flatMap((end) => spansOf(SENTENCES, end));
  return sentences
    .filter((sentence) => cues.asks(sentence.text) && isOpen(text, sentence))
    .map((sentence) => sentence.text);
}

/** The first and last sentences of a text beside the question, where an instruction for all of it would stand. */
export function edgeSentences(text: string): string[] {
  const sentences = outerSentences(text).map((sentence) => sentence.text);
  return sentences.filter((_, at) => at < 2 || at >= sentences.length - 2);
}
