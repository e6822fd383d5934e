import { readShippedFile } from '../core/shipped-data.js';

/** The lines of each list in data/text/words.txt, whose first lines give the format. */
const LISTS = new Map(
  readShippedFile('text/words.txt')
    .toString()
    .split(/^\[/m)
    .slice(1)
    .map((section) => [section.slice(0, section.indexOf(']')), section.match(/(?<=\n)[^#\s].*/g) ?? []]),
);

function linesOf(name: string): string[] {
  const lines = LISTS.get(name);
  if (!lines) throw new Error(`data/text/words.txt has no list "${name}"`);
  return lines;
}

/** Every phrase that one entry stands for. */
function expand(entry: string): string[] {
  if (entry.startsWith('@')) return wordList(entry.slice(1));
  const extend = (heads: string[], slot: string): string[] => {
    const words = slot.replace(/\?$/, '|').split('|');
    return heads.flatMap((head) => words.map((word) => `${head} ${word}`.trim()));
  };
  return entry.split(' ').reduce(extend, ['']).filter(Boolean);
}

const entriesOf = (line: string): string[] => line.split(',').flatMap((entry) => expand(entry.trim()));

export const wordList = (...names: string[]): string[] => names.flatMap(linesOf).flatMap(entriesOf);

export const wordSet = (...names: string[]): ReadonlySet<string> => new Set(wordList(...names));

/** Each row of a table: what stands before its colon, and what after. */
export const wordTable = (name: string): [string[], string[]][] =>
  linesOf(name).map((line) => line.split(':').map(entriesOf) as [string[], string[]]);

/** A table's keys, by each way to say them. */
export const keysByWord = (name: string): ReadonlyMap<string, string> =>
  new Map(wordTable(name).flatMap(([[key = ''], words]) => [key, ...words].map((word) => [word, key] as const)));

/** The source of a regular expression that matches the longest of some phrases. */
export function patternOf(phrases: readonly string[]): string {
  const longestFirst = [...new Set(phrases)].sort((a, b) => b.length - a.length);
  return `(?:${longestFirst.map((phrase) => phrase.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|')})`;
}

export const anyOf = (...names: string[]): string => patternOf(wordList(...names));
