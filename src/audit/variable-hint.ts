const LONGEST_EXAMPLE = 80;
const LONGEST_ANCHOR = 40;
const CALENDAR_NAME =
  '(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?|[AaPp][Mm]|UTC|GMT';
const CALENDAR_WORD = new RegExp(`\\d|^(?:${CALENDAR_NAME})\\W*$`);
const TIME_PIECE = `(?:\\d+(?!\\d)(?:st|nd|rd|th|Z)?|(?:${CALENDAR_NAME})\\b)`;

/** What may be suggested as a variable. Anything else could be a plan, a role or a name, and change the right answer. */
const HARMLESS = [
  {
    value: `${TIME_PIECE}(?:(?:[-/.:+T]|,? (?:at )?)?${TIME_PIECE}){0,15}`,
    shape: /\d:\d\d|\d[-/.]\d\d?[-/.]\d|[A-Z][a-z]{2}.*\d|\d.*[A-Z][a-z]{2}|^1\d{9}/,
    // "Renewal date" and "Born on" are facts about the user.
    label:
      /^(?:\W|the|current|local|server|system|utc|today'?s?|now|right|date(?:time)?|time(?:stamp)?|day|and|it|is|as of)*$/i,
  },
  {
    value: '[\\w-]{8,}',
    shape: /\d/,
    label: /\b(?:nonce|(?:request|trace|correlation|run|session)[ _-]?id)(?: is)?\W*$/i,
  },
];

export interface Variation {
  /** The stretch that differs, in each text. */
  examples: [string, string];
  /** For the `variables` option: it takes the stretch out of both, and nothing but a time or a nonce. */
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
  const before = x.slice(0, head).join('');
  for (const { value, shape, label } of HARMLESS) {
    // The stretch is made of whole words, so it may begin with a label, as in `time=09:00`, and end with punctuation.
    const [first, second] = examples.map((example) =>
      new RegExp(`^(\\W*(?:[A-Za-z_]+[=:])?)(${value})(\\W*)$`).exec(example),
    );
    if (!first || !second || first[1] !== second[1] || first[3] !== second[3]) continue;
    const anchor = (before + first[1]).split(/\n|[.!?;] |(?=\()/).at(-1) as string;
    if (!label.test(anchor) || ![first, second].every((match) => shape.test(match[2] as string))) continue;
    const pattern = `${anchor ? escaped(anchor.slice(-LONGEST_ANCHOR)) : '^'}(${value})`;
    // The same words may stand elsewhere, before something that must stay in the scope.
    if ([a, b].every((text) => text.match(new RegExp(pattern, 'gm'))?.length === 1)) return { examples, pattern };
  }
  return { examples, pattern: undefined };
}
