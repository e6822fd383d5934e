const LONGEST_EXAMPLE = 80;
const ANCHOR_WORDS = 3;
const CALENDAR_WORD =
  /\d|^(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|[ap]m|utc|gmt)\W*$/i;

export interface Variation {
  /** The stretch that differs, in each text. */
  examples: [string, string];
  /** For the `variables` option: it takes that stretch out of both. */
  pattern: string | undefined;
}

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Where two system prompts differ, if that is one short stretch. */
export function variationOf(a: string, b: string): Variation | undefined {
  // Words and the spaces between them alternate.
  const [x, y] = [a.split(/(\s+)/), b.split(/(\s+)/)];
  const shortest = Math.min(x.length, y.length);
  let head = 0;
  while (head + 2 < shortest && x[head] === y[head] && x[head + 1] === y[head + 1]) head += 2;
  let tail = 0;
  const endsAlike = (back: number): boolean => x.at(-back) === y.at(-back);
  while (head + tail + 2 < shortest && endsAlike(tail + 1) && endsAlike(tail + 2)) tail += 2;
  // The date beside a time that differs will differ tomorrow.
  while (x[head - 1] === ' ' && CALENDAR_WORD.test(x[head - 2] as string)) head -= 2;
  while (tail > 0 && x.at(-tail) === ' ' && CALENDAR_WORD.test(x.at(1 - tail) as string)) tail -= 2;

  const examples = [x, y].map((parts) => parts.slice(head, parts.length - tail).join('')) as [string, string];
  if (examples.some((example) => example.length > LONGEST_EXAMPLE || example.includes('\n'))) return undefined;
  const before = x
    .slice(Math.max(0, head - 2 * ANCHOR_WORDS), head)
    .join('')
    .split('\n')
    .at(-1) as string;
  const after = x
    .slice(x.length - tail)
    .slice(0, 2)
    .join('')
    .split(/\r?\n/)[0] as string;
  const pattern = `${before ? escaped(before) : '^'}(.+?)${after ? escaped(after) : '$'}`;
  return { examples, pattern: (before + after).trim() ? pattern : undefined };
}
