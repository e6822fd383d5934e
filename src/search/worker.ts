import { scan } from './kernels.js';
import { type Memory, type Pass, slabCount } from './layout.js';

export interface Task {
  readonly views: Omit<Pass, 'memory'>;
  /** How many slabs the pass may read. */
  readonly slabCount: number;
  readonly memory?: Memory;
}

let memory: Memory | undefined;

/** Returns false, having done nothing, if the task must be sent again with the memory. */
export default function work(task: Task): boolean {
  memory = task.memory ?? memory;
  if (!memory || slabCount(memory) < task.slabCount) return false;
  Atomics.add(task.views.scanning, 0, 1);
  scan({ ...task.views, memory });
  // Not after a failure: the rows that this worker claimed would pass for read.
  Atomics.sub(task.views.scanning, 0, 1);
  return true;
}
