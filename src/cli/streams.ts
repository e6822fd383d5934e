/**
 * A reader such as `head` may close its pipe early. That is no fault, and the command goes on: it may have a file to
 * write, or requests to serve.
 */
export function surviveClosedOutput(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE' || code === 'ECONNRESET') return;
    console.error(`vetocache: cannot write to standard output: ${message}`);
    process.exitCode = 1;
  });
}
