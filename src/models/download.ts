import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { clock } from '../core/clock.js';
import { VetocacheError } from '../core/errors.js';
import { fetchFailure, outgoingFetch } from './outgoing.js';

const STALL_MS = 30_000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 1_800_000;

export const TOKENIZER_FILES = ['tokenizer.json', 'tokenizer_config.json'] as const;

export interface HubModel {
  repository: string;
  revision: string;
  /** Each file's SHA-256, by its name. */
  files: Readonly<Record<string, string>>;
}

function defaultModelDirectory(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'vetocache', 'models');
}

export async function sha256Of(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

async function downloadFile(url: string, path: string, sha256: string, label: string): Promise<void> {
  const { default: progress } = await import('cli-progress');
  const abort = new AbortController();
  const stall = setTimeout(() => abort.abort(new Error(`nothing came for ${STALL_MS / 1000} s`)), STALL_MS);
  const bar = new progress.SingleBar({
    format: `Fetching ${label} {bar} {percentage}%`,
    noTTYOutput: true,
    barsize: 24,
  });
  // Only a checked file gets the real name, so neither a crash nor a second process can leave half of one.
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    const response = await outgoingFetch(url, { signal: abort.signal, headers: { 'accept-encoding': 'identity' } });
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    // A network's login page is the usual wrong answer, and naming it helps more than a hash does.
    if (response.headers.get('content-type')?.startsWith('text/html')) throw new Error('the answer is a web page');
    await mkdir(dirname(path), { recursive: true });
    bar.start(Number(response.headers.get('content-length')), 0);
    await pipeline(
      response.body,
      async function* (chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
        for await (const chunk of chunks) {
          stall.refresh();
          bar.increment(chunk.length);
          yield chunk;
        }
      },
      createWriteStream(partial),
    );
    if ((await sha256Of(partial)) !== sha256) throw new Error(`the answer does not have the file's SHA-256, ${sha256}`);
    await rename(partial, path);
  } finally {
    bar.stop();
    clearTimeout(stall);
    abort.abort();
    await rm(partial, { force: true });
  }
}

async function isIntact(path: string, sha256: string): Promise<boolean> {
  return existsSync(path) && (await sha256Of(path)) === sha256;
}

/** Returns the model's folder, after fetching from Hugging Face whichever of its files are missing or damaged. */
export async function fetchModel(model: HubModel, directory: string = defaultModelDirectory()): Promise<string> {
  const folder = join(directory, model.repository);
  for (const [file, sha256] of Object.entries(model.files)) {
    const path = join(folder, file);
    if (await isIntact(path, sha256)) continue;
    const url = `${process.env.HF_ENDPOINT || 'https://huggingface.co'}/${model.repository}/resolve/${model.revision}/${file}`;
    try {
      await downloadFile(url, path, sha256, `${basename(model.repository)}/${file}`);
    } catch (cause) {
      const advice = `without a network, put the file at ${path}${existsSync(path) ? ', in place of the damaged one' : ''}`;
      throw new VetocacheError('MODEL_UNAVAILABLE', `cannot fetch ${url}: ${fetchFailure(cause)}; ${advice}`, {
        cause,
      });
    }
  }
  return folder;
}

/**
 * `fetchModel` for a caller that tries again every few seconds. The pause between downloads doubles with each failure,
 * so that a bad mirror is not read all day. Files that are put in place meanwhile are taken at once.
 */
export function modelFetcher(model: HubModel, directory: string = defaultModelDirectory()): () => Promise<string> {
  const folder = join(directory, model.repository);
  let failure: { error: unknown; pauseMs: number; at: number } | undefined;
  return async () => {
    if (failure && clock.now() < failure.at + failure.pauseMs) {
      for (const [file, sha256] of Object.entries(model.files))
        if (!(await isIntact(join(folder, file), sha256))) throw failure.error;
      return folder;
    }
    return fetchModel(model, directory).catch((error) => {
      const pauseMs = failure ? Math.min(2 * failure.pauseMs, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
      failure = { error, pauseMs, at: clock.now() };
      throw error;
    });
  };
}
