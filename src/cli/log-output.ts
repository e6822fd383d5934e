/** A reader that falls this far behind loses lines, so that it can neither stall the proxy nor fill its memory. */
const MOST_UNREAD = 16 * 2 ** 20;
const LAST_READ_MS = 2000;

/** Returns false if the lines were dropped. */
export function printLines(lines: string): boolean {
  if (!process.stdout.writable || process.stdout.writableLength > MOST_UNREAD) return false;
  process.stdout.write(lines);
  return true;
}

/** Unread lines keep a process alive, which is right only for as long as somebody may still read them. */
export function exitDespiteUnreadLines(): void {
  if (process.stdout.writableLength > 0) setTimeout(() => process.exit(), LAST_READ_MS).unref();
}
