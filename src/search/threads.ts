import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';

/** The cores that this process can keep busy. Node 20 counts the host's, whatever a container's CPU quota. */
export function availableThreads(): number {
  // Rounded down: a thread too many gets the whole group paused for the rest of each period.
  return Math.max(1, Math.min(availableParallelism(), Math.floor(cpuQuota())));
}

/** The tightest CPU quota, in cores, on this process's control group and those above it; Infinity if there is none. */
export function cpuQuota(root = '/'): number {
  const quotas = readText(root, 'proc/self/cgroup')
    .split('\n')
    .flatMap((line) => {
      const [, controllers, group = '/'] = line.split(':');
      if (controllers === '') return ancestry(group).map((path) => quotaV2(join(root, 'sys/fs/cgroup', path)));
      if (!controllers?.split(',').includes('cpu')) return [];
      return ancestry(group).map((path) => quotaV1(join(root, 'sys/fs/cgroup/cpu', path)));
    });
  // No limit reads as "max", -1 or a missing file, none of which gives a positive number.
  return Math.min(...quotas.filter((cores) => cores > 0));
}

function ancestry(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [path] : [path, ...ancestry(parent)];
}

function quotaV2(folder: string): number {
  const [quota, period] = readText(folder, 'cpu.max').split(' ');
  return Number(quota) / Number(period);
}

function quotaV1(folder: string): number {
  return Number(readText(folder, 'cpu.cfs_quota_us')) / Number(readText(folder, 'cpu.cfs_period_us'));
}

function readText(folder: string, name: string): string {
  try {
    return readFileSync(join(folder, name), 'utf8');
  } catch {
    return '';
  }
}
