import { setFlagsFromString } from 'node:v8';

/**
 * A miss keeps its objects for long, and V8 may then allocate those of every later request as old. They keep the
 * garbage of hits alive, which halves throughput for the life of the process. For our own processes only.
 */
export function tuneCollector(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}
