type Action = () => void;

/** Tracks the passes that other threads are running, so that memory they may read is not reused under them. */
export class Readers {
  /** One list for each reader, oldest first: what waits for it and for all older readers. */
  readonly #waiting: Action[][] = [];

  /** Registers a reader until the returned function is called. */
  enter(): Action {
    const actions: Action[] = [];
    this.#waiting.push(actions);
    return () => {
      const position = this.#waiting.indexOf(actions);
      this.#waiting.splice(position, 1);
      const older = this.#waiting[position - 1];
      for (const action of actions) {
        if (older) older.push(action);
        else action();
      }
    };
  }

  /** Runs the action once every present reader has left. Later readers do not delay it. */
  afterCurrent(action: Action): void {
    const newest = this.#waiting.at(-1);
    if (newest) newest.push(action);
    else action();
  }
}
