import type { Settings } from '../core/options.js';

const LONGEST_QUESTION = 600;
/** A question is looked for only this near the ends of a prompt, which bounds the work on a huge one. */
const REACH = 4000;

const TAGGED = /<(question|query|user_query|user_question)>\s*(?<question>[^<]+?)\s*<\/\1>/dgi;
const LABELLED =
  /^[#* \t]{0,8}(?:(?:user|customer)(?:'s)? )?(?:question|query|q)\b\**(?::\**|[ \t]*$)\s{0,8}(?<question>\S.*(?:\n(?![\w #*]{1,24}:).+)*)/dgim;
const ANSWER_CUE = /\n[#* \t]{0,8}(?:\w{1,12} )?(?:answer|response|assistant|a):\**$/i;
const ASKING =
  /\?["')]?$|^(?:please|what|which|who|whom|whose|when|where|why|how|is|are|does|do|can|could|would|should|list|explain|describe|summari[sz]e|tell|give|show|name|find|extract|write|compare|identify|classify)\b/i;
/** Tasks whose subject is the wording itself. No part of their material may be taken for the question. */
const ABOUT_WORDING =
  /\b(?:translat|proofread|spell|grammar|typo|punctuat|rewrit|rephras|paraphras|verbatim|transcri|count the)/i;

interface Span {
  start: number;
  end: number;
}

export interface SplitPrompt {
  question: string;
  /** What stands before and after the question. It must match exactly. */
  surroundings: [string, string];
}

function lastMatch(pattern: RegExp, text: string, from = 0): Span | undefined {
  const indices = [...text.slice(from).matchAll(pattern)].at(-1)?.indices;
  const found = indices?.groups?.question ?? indices?.[1] ?? indices?.[0];
  return found && { start: from + found[0], end: from + found[1] };
}

/** The last paragraph, line or sentence: the largest of them that is short enough to be a question. */
function closingSpan(prompt: string): Span | undefined {
  const trimmed = prompt.trimEnd();
  const from = Math.max(0, trimmed.length - LONGEST_QUESTION);
  const tail = trimmed.slice(from).replace(ANSWER_CUE, '').trimEnd();
  for (const boundary of [/\n[ \t\r]*\n\s*/g, /\n\s*/g, /[.!?]["')]?\s+|[。！？](?=.)/g]) {
    const last = [...tail.matchAll(boundary)].at(-1);
    if (last) return { start: from + last.index + last[0].length, end: from + tail.length };
  }
  return undefined;
}

function openingSpan(prompt: string): Span | undefined {
  const line = /^\s*(.+)\r?\n/d.exec(prompt.slice(0, LONGEST_QUESTION))?.indices?.[1];
  return line && { start: line[0], end: line[1] };
}

function findQuestion(prompt: string): Span | undefined {
  const textOf = (span: Span | undefined): string => (span ? prompt.slice(span.start, span.end).trim() : '');
  const opening = openingSpan(prompt);
  if (ABOUT_WORDING.test(textOf(opening) || prompt.slice(0, LONGEST_QUESTION))) return opening;

  const from = Math.max(0, prompt.length - REACH);
  const closing = closingSpan(prompt);
  const marked = lastMatch(TAGGED, prompt, from) ?? lastMatch(LABELLED, prompt, from);
  // A document may hold a "Q:" of its own, so a question asked after it takes precedence.
  const askedLater = marked && closing && closing.start > marked.end && textOf(closing).endsWith('?');
  if (marked && !askedLater && marked.end - marked.start <= LONGEST_QUESTION) return marked;
  if (ASKING.test(textOf(closing))) return closing;
  if (ASKING.test(textOf(opening)) && !textOf(opening).endsWith(':')) return opening;
  if (textOf(opening).endsWith(':') && !/\n\s*\n/.test(prompt.slice(opening?.end ?? 0).trim())) return opening;
  return closing && prompt[closing.start - 1] !== ' ' ? closing : undefined;
}

/** Where a prompt is a document and a question, tells them apart; otherwise all of it is the question. */
export function splitPrompt(prompt: string, settings: Settings['questionExtraction']): SplitPrompt {
  let span: Span | undefined;
  if (settings) {
    for (const pattern of settings.patterns) span ??= lastMatch(pattern, prompt);
    if (!span && prompt.length >= settings.minLength) {
      span = findQuestion(prompt);
      // Too little is left to be a document: this is one long question.
      if (span && prompt.length - (span.end - span.start) < settings.minLength / 2) span = undefined;
    }
  }
  if (!span) return { question: prompt, surroundings: ['', ''] };
  return {
    question: prompt.slice(span.start, span.end),
    surroundings: [prompt.slice(0, span.start), prompt.slice(span.end)],
  };
}

/** The sentences at the ends of a text beside the question that ask something too. */
export function asksWithin(text: string): string[] {
  const ends =
    text.length > 2 * LONGEST_QUESTION ? [text.slice(0, LONGEST_QUESTION), text.slice(-LONGEST_QUESTION)] : [text];
  return ends.flatMap((end) => end.split(/\n|(?<=[.!?])\s/)).filter((sentence) => ASKING.test(sentence.trim()));
}
