interface Claim {
  least: number;
  most: number;
  grant(threads: number): void;
}

/** The threads that search and the local models may keep busy between them. Work starts in the order it was asked for. */
export class ThreadBudget {
  readonly #claims: Claim[] = [];
  #free: number;

  constructor(threads: number) {
    this.#free = threads;
  }

  /** Waits for `least` threads, and gives `work` as many of `most` as are free by then. */
  async run<Result>(least: number, most: number, work: (threads: number) => Promise<Result>): Promise<Result> {
    const threads = await new Promise<number>((grant) => {
      this.#claims.push({ least, most, grant });
      this.#grant();
    });
    try {
      return await work(threads);
    } finally {
      this.#free += threads;
      this.#grant();
    }
  }

  #grant(): void {
    for (let claim = this.#claims[0]; claim && claim.least <= this.#free; claim = this.#claims[0]) {
      const threads = Math.min(claim.most, this.#free);
      this.#free -= threads;
      this.#claims.shift();
      claim.grant(threads);
    }
  }
}
