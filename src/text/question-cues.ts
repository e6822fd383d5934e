// What prompts look like. A cue that misleads costs hits only, since all that is not the question matches exactly.
// Stored scopes depend on where a prompt is split, so changing a cue or its word list orphans entries.

import { anyOf } from './word-lists.js';

const GREETING = anyOf('lead-ins');
const LEAD_IN = `^(?:(?:[-*]|\\d{1,2}[.)]) )?(?:${GREETING}[,!.]? ){0,3}`;
const QUESTION_LABEL = anyOf('question labels');
const ANSWER_LABEL = anyOf('answer labels');
const COLON = '\\**[ \\u00a0]?[:：]\\**';

export const QUESTION_MARK = /[?？؟]["')”]?$/;
const OPENS_QUESTION = new RegExp(`${LEAD_IN}${anyOf('question openers')}\\b`, 'i');
const OPENS_REQUEST = new RegExp(`${LEAD_IN}${anyOf('request openers')}\\b`, 'i');

/** "When the light is on, stop." opens as a question does, but a question without its mark has no full stop either. */
export function asks(sentence: string): boolean {
  if (QUESTION_MARK.test(sentence)) return !sentence.startsWith('#');
  return OPENS_REQUEST.test(sentence) || (OPENS_QUESTION.test(sentence) && !/[.!:]$/.test(sentence));
}

/** A sentence that belongs to the question beside it. */
export const ASIDE = new RegExp(`^(?:${GREETING}[,!.]?$|(?:I|My)\\b)`, 'i');

/** A template's line on how to answer, its cue for the answer, or a sign-off. */
export const BOILERPLATE = new RegExp(
  [
    `^(?:please )?${anyOf('steering')}(?:n't|not)?\\b[^?:]*:?$`,
    '^[^?]*\\b(?:your (?:answer|response|sources)|an? \\w+ answer)\\b[^?]*$',
    `^[#* ]*(?:\\p{L}+ )?(?:${ANSWER_LABEL}|a)(?: in \\p{L}+)?(?:${COLON})?$`,
    `^${GREETING}[,!.]?$`,
    '^\\[/INST\\]$',
  ].join('|'),
  'iu',
);

/** What brings a question in on its own line. */
export const INTRODUCTION = /^(?:user|human|customer|my question is|(?:please )?answer [^:?]{1,60}): +/i;

/** Unlike a keyword query, a fence, a tag, a table's row or a line of code has signs that prose does without. */
export const NOT_PROSE = /[`{}<>=|;[\]]|"""|^\P{L}*$|^#|^\/[/*]/u;

export const TAGGED = /<((?:user[_-]?)?(?:question|query))>\s*(?<question>(?=\S)(?:(?!<\/?\1>).)+(?<=\S))\s*<\/\1>/dgis;
export const JSON_STRING = /"((?:[^"\\]|\\.)*)"/dg;
export const JSON_FIELD = /"(?:user_)?(?:question|query)"\s*:\s*"(?<question>(?:[^"\\]|\\.)+)"/dgi;

/** What stands just before a text that is marked as a query, which, unless it is the user's, may be SQL to be examined. */
export const QUERY_MARK = /(?<!user[ _-]?)query[^\p{L}\p{N}]*$/iu;

/** An instruction that makes material of whatever it comes with. */
export const EXAMINES = new RegExp(
  `${LEAD_IN}${anyOf('examining verbs')} (?:this|these|my|whether|if|the (?:following|\\w+ below))\\b`,
  'i',
);
/** Asks about the question, and not for its answer. */
export const ABOUT_QUESTION = /^(?!.*\banswer).*\b(?:this|the|following) question\b/i;

/** The group `strong` marks a label that opens its line, as a template's does. */
export const LABEL = new RegExp(
  [
    `(?<strong>^[#* \\t]{0,8}(?:(?:user|customer)(?:'s)? )?${QUESTION_LABEL}(?:${COLON}|\\**[ \\t]*$))\\s*`,
    `(?:(?<![\\p{sc=Latin}_])${QUESTION_LABEL}|^Q)${COLON}\\s*`,
  ].join('|'),
  'gimu',
);

/** Where a labelled question ends: at a blank line, a rule, a tag or the next label. */
export const AFTER_LABELLED = new RegExp(
  `\\s*(?:\\n\\s*\\n|\\n[-=<#\`[]|\\n[\\p{L} *]{1,24}[:：]|\\s(?:helpful )?(?:${ANSWER_LABEL}|${anyOf('source labels')})${COLON}(?:\\s|$)|$)`,
  'iu',
);

/** A question with its answer after it is an example, or a part of the document. */
export const ANSWERED = new RegExp(`^\\s*[#* ]*(?:${ANSWER_LABEL}|a)${COLON}[ \\t]*[^\\s*]`, 'iu');
