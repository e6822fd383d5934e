import { clearLine, cursorTo } from 'node:readline';
import type { Progress } from '../../evaluate/progress.js';
import { printable } from '../../evaluate/report/format.js';

const TERMINAL_EVERY_MS = 100;
const LOG_EVERY_MS = 10_000;

/** On a terminal, one line that is rewritten and then cleared. In a log, a line for each task and one now and then. */
export function progressOnStderr(): Progress {
  const { stderr } = process;
  let last = { task: '', at: 0 };
  return (task, done, total) => {
    const now = performance.now();
    const due = task !== last.task || now - last.at >= (stderr.isTTY ? TERMINAL_EVERY_MS : LOG_EVERY_MS);
    const finished = done >= total;
    if (stderr.isTTY && (due || finished)) {
      cursorTo(stderr, 0);
      clearLine(stderr, 0);
    }
    if (!due || finished) return;
    last = { task, at: now };
    stderr.write(`${printable(task)}: ${done}/${total}${stderr.isTTY ? '' : '\n'}`);
  };
}
