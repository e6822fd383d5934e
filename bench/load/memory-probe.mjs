// Loaded into `vetocache serve`. On SIGUSR2 it collects garbage and prints the process's memory, in bytes.
import { setTimeout as sleep } from 'node:timers/promises';

let peak = 0;

function notePeak() {
  peak = Math.max(peak, process.memoryUsage.rss());
}

setInterval(notePeak, 20).unref();

process.on('SIGUSR2', async () => {
  notePeak();
  // Buffers are freed a while after the collection that finds them dead.
  for (let round = 0; round < 3; round++) await sleep(50, globalThis.gc?.());
  const { rss, heapUsed, arrayBuffers } = process.memoryUsage();
  console.log(`memory ${JSON.stringify({ peak, rss, live: heapUsed + arrayBuffers })}`);
});
