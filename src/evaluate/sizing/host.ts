import { cpus } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import type { KernelName } from '../../search/layout.js';
import { sum } from '../statistics.js';

export interface Host {
  cpu: string;
  /** Those that this process may use. */
  cores: number;
  freeBytes: number;
  node: string;
  kernel: KernelName;
  /** The share of the CPU that other processes were using, just before or just after the run. */
  otherLoad: number;
}

function cpuTimes(): { busyMs: number; totalMs: number } {
  const times = cpus().map((cpu) => cpu.times);
  const totalMs = sum(times.flatMap(Object.values));
  const { user, system } = process.cpuUsage();
  return { busyMs: totalMs - sum(times.map(({ idle }) => idle)) - (user + system) / 1000, totalMs };
}

export async function otherLoadOver(durationMs: number): Promise<number> {
  const before = cpuTimes();
  await setTimeout(durationMs);
  const after = cpuTimes();
  const totalMs = after.totalMs - before.totalMs;
  return totalMs > 0 ? Math.min(1, Math.max(0, (after.busyMs - before.busyMs) / totalMs)) : 0;
}
