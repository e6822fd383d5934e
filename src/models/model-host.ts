import { messageOf } from '../core/errors.js';

export interface ModelCall {
  id: number;
  input: unknown;
}

export type ProcessReply = { id: number; output: unknown } | { id: number; error: string };

/** The child's side of `ModelProcess`: the first message loads the model, and the rest run it, one at a time. */
export function hostModel<Settings, Input, Output>(
  load: (settings: Settings) => Promise<(input: Input) => Promise<Output>>,
): void {
  let run: ((input: Input) => Promise<Output>) | undefined;
  let turn = Promise.resolve();

  async function answer({ id, input }: ModelCall): Promise<ProcessReply> {
    try {
      if (run) return { id, output: await run(input as Input) };
      run = await load(input as Settings);
      return { id, output: undefined };
    } catch (error) {
      return { id, error: messageOf(error) };
    }
  }

  process.on('message', (call: ModelCall) => {
    turn = turn.then(async () => {
      const reply = await answer(call);
      // The callback swallows the error of a parent that has gone.
      process.send?.(reply, () => {});
    });
  });
  // Ctrl-C reaches the whole process group, but the parent still needs the model while it drains its requests.
  // This process ends when the channel closes.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
}
