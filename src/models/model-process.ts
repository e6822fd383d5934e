import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { withDeadline } from '../core/deadline.js';
import { VetocacheError } from '../core/errors.js';
import type { ModelCall, ProcessReply } from './model-host.js';

const LOAD_LIMIT_MS = 60_000;
const HANG_LIMIT_MS = 10_000;

/**
 * Runs a model in a child process, started on demand and again after a crash or a hang. A worker thread would not
 * do: stopping one during inference, even by `process.exit()`, makes ONNX Runtime abort the whole host.
 */
export class ModelProcess<Settings, Input, Output> {
  readonly #script: string;
  readonly #settings: Settings;
  readonly #waiting = new Map<number, (reply: ProcessReply) => void>();
  #child: ChildProcess | undefined;
  #started: Promise<unknown> | undefined;
  #nextId = 0;
  #closed = false;

  /** `script` calls `hostModel`, which receives `settings`. */
  constructor(script: string, settings: Settings) {
    this.#script = script;
    this.#settings = settings;
  }

  async start(): Promise<void> {
    if (this.#closed) throw new VetocacheError('CLOSED', 'the model is closed');
    this.#started ??= this.#spawn();
    await this.#started;
  }

  async run(input: Input): Promise<Output> {
    await this.start();
    return (await this.#call(input, HANG_LIMIT_MS)) as Output;
  }

  async close(): Promise<void> {
    this.#closed = true;
    const child = this.#child;
    if (!child) return;
    const exited = once(child, 'exit');
    child.ref();
    this.#discard(child, 'was closed');
    await exited;
  }

  async #spawn(): Promise<void> {
    const child = fork(this.#script, {
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      env: { ...process.env, ORT_DISABLE_TELEMETRY: '1' },
    });
    this.#child = child;
    child.on('message', (reply: ProcessReply) => this.#waiting.get(reply.id)?.(reply));
    child.on('error', (error) => this.#discard(child, `failed: ${error.message}`));
    child.on('exit', (code, signal) => this.#discard(child, `ended with ${signal ?? `code ${code}`}`));
    // An idle model must not keep its host alive. During a call, the deadline's timer does.
    child.unref();
    child.channel?.unref();
    try {
      await this.#call(this.#settings, LOAD_LIMIT_MS);
    } catch (error) {
      this.#discard(child, 'did not load');
      throw error;
    }
  }

  async #call(input: unknown, limitMs: number): Promise<unknown> {
    const child = this.#child;
    if (!child) throw new VetocacheError('MODEL_UNAVAILABLE', 'the model process has ended');
    const id = this.#nextId++;
    const replied = new Promise<ProcessReply>((resolve) => this.#waiting.set(id, resolve));
    child.send({ id, input } satisfies ModelCall);
    const reply = await withDeadline(replied, limitMs, 'the model').catch(() => {
      this.#discard(child, 'hung');
      return replied;
    });
    this.#waiting.delete(id);
    if ('error' in reply) throw new VetocacheError('MODEL_UNAVAILABLE', reply.error);
    return reply.output;
  }

  #discard(child: ChildProcess, fate: string): void {
    if (this.#child !== child) return;
    this.#child = undefined;
    this.#started = undefined;
    child.kill('SIGKILL');
    for (const [id, settle] of this.#waiting) settle({ id, error: `the model process ${fate}` });
  }
}
