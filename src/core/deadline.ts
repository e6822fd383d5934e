import { VetocacheError } from './errors.js';

/** Settles as `work` does, or rejects with `TIMEOUT`. The work itself is not stopped. */
export function withDeadline<T>(work: Promise<T>, milliseconds: number, subject: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const expire = (): void =>
      reject(new VetocacheError('TIMEOUT', `${subject} did not answer within ${milliseconds} ms`));
    // After a stalled event loop, timers run before I/O; the extra turn lets an answer that has arrived win.
    const timer = setTimeout(() => setImmediate(expire), milliseconds);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
