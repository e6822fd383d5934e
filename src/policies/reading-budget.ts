/** How many characters one request may have compared. */
const READING_BUDGET = 8192;
const SHORT_TEXT = 512;

/** For rules that must read every neighbour, dissenters too, or else none. Short texts cost little and are remembered. */
export function isTooMuchToRead(question: string, candidates: readonly { entry: { text: string } }[]): boolean {
  const long = candidates.filter(({ entry }) => entry.text.length + question.length > 2 * SHORT_TEXT);
  return long.reduce((sum, { entry }) => sum + entry.text.length + question.length, 0) > READING_BUDGET;
}
