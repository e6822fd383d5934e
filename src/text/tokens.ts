import type { Span } from './term.js';
import { unitNamed } from './units.js';

export interface Token extends Span {
  /** A literal is anything compared exactly: code, identifiers, symbols. */
  kind: 'word' | 'number' | 'literal';
  /** A word in lower case with its contraction undone, or else the text as it stands. */
  word: string;
  /** The prose punctuation that stands before it. */
  pause: string;
  /** Part of a hyphenated whole. */
  joined: boolean;
}

/** Fenced code, and what stands in backticks or quotation marks. The one group that matches is the inside. */
export const QUOTED =
  /```([\s\S]*?)(?:```|$)|`([^`\n]+)`|"([^"]*)"|“([^“”]*)”|(?<![\p{L}\p{N}])['‘]([^'‘’\n]{1,200})['’](?![\p{L}\p{N}])/dgu;

const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}';
const CHUNK = new RegExp(`[${UNSPACED}]|[，。、？！；：]|[^\\s${UNSPACED}，。、？！；：]{1,4096}`, 'gu');
const WORD = /^[\p{L}\p{M}]+(?:['’][\p{L}\p{M}]+)?$/u;
const NUMBER = /^[-+−]?(?:\d+(?:[.,]\d+)*|\.\d+|\d+\/\d+|\d\d?:\d\d)$|^\d+(?:st|nd|rd|th)$/;
const MEASURE = /^([$€£¥₹]?)([-+−]?[\d.,:]*\d)([\p{L}%°€$£℃℉]*)$/u;
const HYPHENATED = /^(?:\d+|\p{L}+)(?:-\p{L}+)+(?:['’]s)?$/u;
const INITIALS = /^(?:[A-Z]\.)+[A-Z]$/;
const OPENING = '"\'“‘«„¿¡(';
const CLOSING = '"\'”’»?!.,;:…)';
const PAUSE = /^(?:[,—–…¿¡，。、？！；：]+|\.{3})$/;
const OPERATOR = /[=<>{}[\]|&*+^\\_]|\w\(|,\)| [/%] | - (?!(?:wh(?:at|y|en|ere|o|ich)|how|can|is|do|does|should) )/i;
/** Smiles only: other pictures may be what is asked about. */
const SMILE = /^(?:[🙂😊😀🙏]+|:-?\))$/u;
const LONGEST_WORD = 64;

const CLITICS: Record<string, string> = { t: 'not', re: 'are', ve: 'have', ll: 'will', m: 'am', d: 'would' };
const NEGATED_STEMS: Record<string, string> = { ca: 'can', wo: 'will', sha: 'shall', ai: 'is' };
const CONTRACTION = /^(\w+?)(?:n'(t)|'(s|re|ve|ll|m|d))$/;
const BARE_CONTRACTION =
  /^(?:(do|does|did|is|are|was|were|ca|wo|has|have|had|could|should|would)n(t)|(what|that|there|where|how|who)(s)|(i)(m|ve)|(you|they)(re|ve))$/;
const TAKES_IS = /^(?:what|that|there|here|where|when|how|who|why|it|he|she)$/;

/** Whether a text holds code or arithmetic, where brackets, case and indentation carry meaning. */
export function looksLikeCode(text: string): boolean {
  return OPERATOR.test(text);
}

/** Splits a text into words, numbers and literals. Only prose punctuation and spacing are left out. */
export function tokenise(text: string, code: boolean): Token[] {
  const scanner = new Scanner(text, code);
  for (const match of text.matchAll(CHUNK)) scanner.chunk(match.index, match.index + match[0].length);
  return scanner.tokens;
}

class Scanner {
  readonly tokens: Token[] = [];
  readonly #text: string;
  readonly #code: boolean;
  readonly #last: number;
  #pause = '';
  #reached = 0;

  constructor(text: string, code: boolean) {
    this.#text = text;
    this.#code = code;
    this.#last = text.trimEnd().length;
  }

  chunk(from: number, to: number): void {
    this.#lineBreak(from);
    this.#reached = to;
    const text = this.#text;
    const whole = text.slice(from, to);
    const closes = to === this.#last && from > 0;
    const dash = whole === '-' && !this.#code && text[from - 1] === ' ' && text[to] === ' ';
    const smiles = closes && SMILE.test(whole) && /[?!.]\s+$/.test(text.slice(Math.max(0, from - 3), from));
    if (PAUSE.test(whole) || dash || smiles || (closes && /^[?!]+$/.test(whole))) {
      this.#pause += whole;
      return;
    }
    let start = from;
    let end = to;
    while (start < end && this.#isProse(OPENING, start)) start++;
    while (end > start && this.#isProse(CLOSING, end - 1)) end--;
    this.#pause += text.slice(from, start);
    if (start < end && this.#prose(start, end)) {
      if (/^\d!/.test(text.slice(end - 1, end + 1))) this.#push('literal', end, end + 1);
      this.#pause += text.slice(end, to);
    } else {
      this.#literal(from, to);
    }
  }

  #isProse(marks: string, at: number): boolean {
    const mark = this.#text.charAt(at);
    return marks.includes(mark) && !(this.#code && '();'.includes(mark));
  }

  /** Where a line starts, and how far in, is part of a list, a table or a program. */
  #lineBreak(next: number): void {
    const gap = this.#text.slice(this.#reached, next);
    const newline = gap.lastIndexOf('\n');
    if (newline < 0 || this.tokens.length === 0) return;
    if (this.#code || newline < gap.length - 1) this.#push('literal', this.#reached + newline, next);
    this.#pause += '\n';
  }

  /** Sheds only the one mark that ends a sentence or a clause, since any other may be syntax. */
  #literal(from: number, to: number): void {
    const marks = to === this.#last ? /[\p{L}\p{N})\]>"'`%+#][.,?]$/u : /[\p{L}\p{N})\]>"'`][.,]$/u;
    const end = marks.test(this.#text.slice(Math.max(from, to - 2), to)) ? to - 1 : to;
    const ticks = /^`[^`]+`$/.test(this.#text.slice(from, end)) ? 1 : 0;
    this.#push('literal', from + ticks, end - ticks);
    this.#pause += this.#text.slice(end, to);
  }

  #prose(start: number, end: number): boolean {
    if (end - start > LONGEST_WORD) return false;
    const core = narrowed(this.#text.slice(start, end));
    if (WORD.test(core)) this.#word(start, end, core);
    else if (NUMBER.test(core)) this.#push('number', start, end, core);
    else if (INITIALS.test(core)) this.#push('word', start, end, core.replaceAll('.', '').toLowerCase());
    else if (HYPHENATED.test(core)) this.#hyphenated(start, core);
    else return this.#measure(start, end, core);
    return true;
  }

  #word(start: number, end: number, core: string): void {
    const word = core.toLowerCase().normalize('NFC').replace('’', "'");
    const shouted = core.length < 4 && core === core.toUpperCase() && !word.includes("'");
    const match = word === 'cannot' ? ['', 'can', 't'] : (CONTRACTION.exec(word) ?? BARE_CONTRACTION.exec(word));
    const [stem, clitic] = match && !shouted ? match.slice(1).filter(Boolean) : [];
    if (!stem || !clitic) {
      this.#push('word', start, end, word);
      return;
    }
    const split = start + stem.length;
    this.#push('word', start, split, (clitic === 't' && NEGATED_STEMS[stem]) || stem);
    this.#push('word', split, end, CLITICS[clitic] ?? (TAKES_IS.test(stem) ? 'is' : "'s"));
  }

  #hyphenated(start: number, core: string): void {
    let at = start;
    for (const part of core.split('-')) {
      if (/['’]/.test(part)) this.#word(at, at + part.length, part);
      else this.#push(/\d/.test(part) ? 'number' : 'word', at, at + part.length, part.toLowerCase(), true);
      at += part.length + 1;
    }
  }

  /** "$18" and "2kg" become a number and then its unit. */
  #measure(start: number, end: number, core: string): boolean {
    const [, currency = '', digits = '', suffix = ''] = MEASURE.exec(core) ?? [];
    if (!NUMBER.test(digits) || (currency && suffix) || !unitNamed(currency || suffix, true)) return false;
    // "1990s" and "747s" are no durations.
    if (suffix === 's' && digits.length > 2) return false;
    this.#push('number', start + currency.length, end - suffix.length, digits);
    if (currency) this.#push('literal', start, start + 1);
    else this.#push('literal', end - suffix.length, end);
    return true;
  }

  #push(kind: Token['kind'], start: number, end: number, word?: string, joined = false): void {
    const text = this.#text.slice(start, end);
    this.tokens.push({ kind, start, end, text, word: word ?? text, pause: this.#pause, joined });
    this.#pause = '';
  }
}

/** Full-width digits and letters only: NFKC as a whole would also turn x² into x2. */
function narrowed(text: string): string {
  if (!/[０-ｚ]/.test(text)) return text;
  return text.replace(/[０-９Ａ-Ｚａ-ｚ]/g, (wide) => wide.normalize('NFKC'));
}
