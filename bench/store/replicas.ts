import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Questions } from '../../src/cli/workers/messages.js';
import type { CacheOptions } from '../../src/index.js';
import type { Actions } from './replica.js';

const ACTION_LIMIT_MS = 600_000;

export type Replica = <Name extends keyof Actions>(
  name: Name,
  ...parameters: Parameters<Actions[Name]>
) => ReturnType<Actions[Name]>;

/** The process ends after `close`. */
export async function startReplica(): Promise<Replica> {
  const child = fork(join(import.meta.dirname, 'replica.ts'), { execArgv: [...process.execArgv, '--expose-gc'] });
  child.once('exit', (code) => code === 0 || process.exit(1));
  await once(child, 'message');
  const questions = new Questions<unknown>();
  child.on('message', ([id, result]: [number, unknown]) => questions.answer(id, result));
  return (async (name: keyof Actions, ...parameters: unknown[]) => {
    const result = await questions.ask((id) => child.send([id, name, parameters]), ACTION_LIMIT_MS);
    if (name === 'close') child.disconnect();
    return result;
  }) as Replica;
}

/** Runs `work` with replicas of one empty store, and empties it again. */
export async function withReplicas<Result>(
  count: number,
  options: CacheOptions,
  work: (replicas: [Replica, ...Replica[]]) => Promise<Result>,
): Promise<Result> {
  const replicas = (await Promise.all(Array.from({ length: count }, startReplica))) as [Replica, ...Replica[]];
  for (const replica of replicas) await replica('open', options);
  if ((await replicas[0]('usage')).entries > 0)
    throw new Error('The store holds entries; give the benchmark an empty one.');
  const result = await work(replicas);
  await replicas[0]('invalidate', { all: true });
  await Promise.all(replicas.map((replica) => replica('close')));
  return result;
}
