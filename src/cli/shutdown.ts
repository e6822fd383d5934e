/** Resolves on the first SIGINT or SIGTERM. Later ones are ignored, since npm and a terminal each pass one on. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => resolve());
  });
}
