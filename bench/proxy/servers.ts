import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../../src/core/package-path.js';
import type { Upstream } from './upstream.js';
import { API_KEY, MODEL } from './workload.js';

const LITELLM_PORT = 14_000;
/** What LiteLLM fetches from GitHub unless told to use its own copy. */
const LITELLM_DOWNLOADS = [
  'MODEL_COST_MAP',
  'ANTHROPIC_BETA_HEADERS',
  'AUTOROUTER_PRESETS',
  'BLOG_POSTS',
  'POLICY_TEMPLATES',
];

export interface Server extends AsyncDisposable {
  readonly url: string;
  readonly process: ChildProcessWithoutNullStreams;
}

interface Launch {
  program: string;
  args: string[];
  /** Written to the new, temporary folder that the server runs in. */
  files?: Record<string, string>;
  env?: Record<string, string>;
}

/** Starts a process, and waits until it prints the address that it listens on. */
async function launch({ program, args, files = {}, env }: Launch): Promise<Server> {
  const cwd = await mkdtemp(join(tmpdir(), 'vetocache-bench-'));
  for (const [name, text] of Object.entries(files)) await writeFile(join(cwd, name), text);
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  // A benchmark that crashes must not leave its servers running.
  const kill = (): boolean => child.kill();
  process.once('exit', kill);
  child.once('exit', () => process.off('exit', kill));
  const ended = once(child, 'close').finally(() => rm(cwd, { recursive: true }));
  let output = '';
  const url = await new Promise<string>((resolve, reject) => {
    const read = (chunk: Buffer): void => {
      output = (output + chunk).slice(-4000);
      const [, address] = /(?:listening|running) on (http:\S+)\s/.exec(output) ?? [];
      if (!address) return;
      // From here on it is the log of requests, and decoding that would take CPU from the server.
      child.stdout.off('data', read).resume();
      resolve(address);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    ended.then(() => reject(new Error(`${program} ended:\n${output}`)), reject);
  });
  return {
    url,
    process: child,
    async [Symbol.asyncDispose]() {
      child.kill();
      await ended;
    },
  };
}

/** `vetocache serve` with its defaults, the SQLite store among them, unless `flags` say otherwise. */
export function startVetocache(upstream: Upstream, flags: string[], nodeFlags: string[] = []): Promise<Server> {
  const upstreams = ['--upstream', `${upstream.url}/v1`, '--anthropic-upstream', upstream.url];
  const cli = packagePath('dist', 'cli', 'main.js');
  return launch({
    program: process.execPath,
    args: [...nodeFlags, cli, 'serve', '--port', '0', ...flags, ...upstreams],
  });
}

export function startBareFastify(responseBody: string): Promise<Server> {
  return launch({ program: process.execPath, args: [join(import.meta.dirname, 'bare-fastify.mjs'), responseBody] });
}

/** One worker with the in-process cache, which is LiteLLM's fastest. It calls only the mock. */
export function startLitellm(upstream: Upstream, program: string): Promise<Server> {
  const params = { model: `openai/${MODEL}`, api_base: `${upstream.url}/v1`, api_key: API_KEY };
  const config = {
    model_list: [{ model_name: MODEL, litellm_params: params }],
    litellm_settings: { cache: true, cache_params: { type: 'local', ttl: 3600 }, telemetry: false },
    general_settings: { master_key: API_KEY },
  };
  return launch({
    program,
    args: ['--config', 'config.yaml', '--host', '127.0.0.1', '--port', `${LITELLM_PORT}`, '--telemetry', 'False'],
    files: { 'config.yaml': JSON.stringify(config) },
    env: {
      ...Object.fromEntries(LITELLM_DOWNLOADS.map((name) => [`LITELLM_LOCAL_${name}`, 'True'])),
      LITELLM_MODE: 'PRODUCTION',
    },
  });
}
