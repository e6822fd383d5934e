import type { Fetching } from '../cache/decision.js';
import type { Broadcast } from '../core/broadcast.js';
import { VetocacheError } from '../core/errors.js';
import { callsTool, isPreamble } from './value.js';

type SharedStream<Chunk> = Fetching<Broadcast<() => Chunk>>;

/** One caller's view of a shared stream. Each chunk travels as JSON, so no caller can change another's. */
export function watch<Chunk>({ live, answer, leave }: SharedStream<Chunk>): AsyncIterableIterator<Chunk> {
  const reader = live.read();
  const stop = async (): Promise<IteratorResult<Chunk>> => {
    leave();
    await reader.return?.();
    return { done: true, value: undefined };
  };
  const next = async (): Promise<IteratorResult<Chunk>> => {
    try {
      const step = await reader.next();
      if (!step.done) return { done: false, value: step.value() };
      await answer;
      return step;
    } catch (error) {
      await stop();
      throw error;
    }
  };
  const stream: AsyncIterableIterator<Chunk> = { next, return: stop, [Symbol.asyncIterator]: () => stream };
  return stream;
}

/**
 * The stream of another caller's call. Two callers must not both execute one refund, so nothing is passed on before the
 * first text, and a tool call in its place makes this caller `produce` a stream of its own.
 */
export function follow<Chunk>(
  call: SharedStream<Chunk>,
  produce: (signal: AbortSignal) => AsyncIterable<Chunk> | Promise<AsyncIterable<Chunk>>,
): AsyncIterableIterator<Chunk> {
  const shared = watch(call);
  const abort = new AbortController();
  async function* chunks(): AsyncGenerator<Chunk> {
    const held: Chunk[] = [];
    let begun = false;
    for await (const chunk of shared) {
      if (callsTool(chunk)) {
        if (begun)
          throw new VetocacheError(
            'SHARED_TOOL_CALL',
            'the call that this request shared went on to call a tool; send it again, and list `tools` in its context',
          );
        await shared.return?.();
        return yield* await produce(abort.signal);
      }
      held.push(chunk);
      begun ||= !isPreamble(chunk) || !call.live.whole;
      if (begun) yield* held.splice(0);
    }
    yield* held;
  }
  const reader = chunks();
  // A generator's own `return` would wait for a stalled source, and do nothing before the first read.
  const stop = async (): Promise<IteratorResult<Chunk>> => {
    abort.abort();
    await shared.return?.();
    reader.return(undefined).catch(() => {});
    return { done: true, value: undefined };
  };
  const stream: AsyncIterableIterator<Chunk> = {
    next: () => reader.next(),
    return: stop,
    [Symbol.asyncIterator]: () => stream,
  };
  return stream;
}
