import { spawn, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import type { Dataset } from './dataset.js';

/** OpenBLAS and OpenMP threads spin for a while after their last call. */
const SPIN_DOWN_MS = 150;

export interface PeerTiming {
  /** Of one call, whatever the batch. */
  p50Ms: number;
  perSecond: number;
}

export interface GraphFacts {
  buildSeconds: number;
  bytes: number;
  expansion: number;
  recall: number;
  top3Differ: number;
}

export function peersInstalled(python: string): boolean {
  return spawnSync(python, ['-c', 'import faiss, hnswlib, numpy, usearch']).status === 0;
}

/** The libraries that we compare with, in one Python process that waits while we take our turn. */
export class Peers {
  readonly #child;
  readonly #answers: AsyncIterator<string>;

  constructor(python: string) {
    const script = join(import.meta.dirname, 'python', 'main.py');
    this.#child = spawn(python, [script], { stdio: ['pipe', 'pipe', 'inherit'] });
    // A process that is gone shows as the end of its answers.
    this.#child.on('error', (error) => console.error(error.message));
    this.#child.stdin.on('error', () => {});
    this.#answers = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
  }

  load({ folder, dimensions, count }: Dataset): Promise<void> {
    return this.#call('load', { folder, dimensions, count });
  }

  /** Builds an HNSW graph of the loaded rows and tunes it. It can then be timed under the library's name. */
  graph(library: string): Promise<GraphFacts> {
    return this.#call('graph', { library });
  }

  /** The ids of the top 10 for each of the first queries. */
  nearest(peer: string, count: number): Promise<number[][]> {
    return this.#call('nearest', { peer, count });
  }

  async time(peer: string, batch: number, durationMs: number): Promise<PeerTiming> {
    const timing = await this.#call<PeerTiming>('time', { peer, batch, durationMs });
    await setTimeout(SPIN_DOWN_MS);
    return timing;
  }

  close(): void {
    this.#child.stdin.end();
  }

  async #call<Answer>(method: string, args: object): Promise<Answer> {
    this.#child.stdin.write(`${JSON.stringify([method, args])}\n`);
    const { done, value } = await this.#answers.next();
    if (done) throw new Error('the peers stopped; --python needs the packages in bench/search/python/requirements.txt');
    return JSON.parse(value);
  }
}
