import { Piscina } from 'piscina';
import { packagePath } from '../core/package-path.js';
import * as parsing from './parsing.js';
import { LARGE_BODY_BYTES } from './shared-bytes.js';

const jobs = { ...parsing };

type Jobs = typeof jobs;

/** Parses small bodies on the spot, and large ones in a worker, so that they stall nobody else. */
export class Parser {
  #pool: Piscina | undefined;

  run<Name extends keyof Jobs>(
    name: Name,
    job: Parameters<Jobs[Name]>[0],
  ): ReturnType<Jobs[Name]> | Promise<ReturnType<Jobs[Name]>> {
    if (job.bytes.length <= LARGE_BODY_BYTES) return jobs[name](job as never) as ReturnType<Jobs[Name]>;
    this.#pool ??= new Piscina({
      filename: packagePath('dist', 'proxy', 'parsing.js'),
      minThreads: 0,
      maxThreads: 2,
      idleTimeout: 30_000,
      execArgv: [],
    });
    return this.#pool.run(job, { name });
  }

  async close(): Promise<void> {
    await this.#pool?.destroy();
  }
}
