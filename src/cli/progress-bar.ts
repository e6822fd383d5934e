import type { Progress } from '../evaluate/progress.js';

const LOG_EVERY_MS = 10_000;

/** On standard error. The bar appears with the first news, so that a model's download has the line to itself. */
export async function withProgressBar<Result>(work: (progress: Progress) => Promise<Result>): Promise<Result> {
  const { SingleBar } = (await import('cli-progress')).default;
  const bar = new SingleBar({
    format: '{bar} {percentage}% {task}',
    barsize: 24,
    clearOnComplete: true,
    linewrap: true,
    noTTYOutput: true,
    notTTYSchedule: LOG_EVERY_MS,
  });
  try {
    return await work((task, done, total) => {
      if (bar.isActive) bar.update(done, { task });
      else bar.start(total, done, { task });
    });
  } finally {
    bar.stop();
  }
}
