import { randomUUID } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { VetocacheError } from '../core/errors.js';
import { fetchFailure } from './fetch-failure.js';

const STALL_MS = 30_000;

export const TOKENIZER_FILES = ['tokenizer.json', 'tokenizer_config.json'] as const;

export interface HubModel {
  repository: string;
  revision: string;
  files: readonly string[];
}

export function defaultModelDirectory(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'vetocache', 'models');
}

async function downloadFile(url: string, path: string, label: string): Promise<void> {
  const [{ EnvHttpProxyAgent, fetch }, { default: progress }] = await Promise.all([
    import('undici'),
    import('cli-progress'),
  ]);
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: STALL_MS, bodyTimeout: STALL_MS });
  const bar = new progress.SingleBar({
    format: `Fetching ${label} {bar} {percentage}%`,
    noTTYOutput: true,
    barsize: 24,
  });
  // Only a whole file gets the real name, so neither a crash nor a second process can leave half of one.
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    const response = await fetch(url, { dispatcher, headers: { 'accept-encoding': 'identity' } });
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    // A network's login page would otherwise be kept as the model for good.
    if (response.headers.get('content-type')?.startsWith('text/html')) throw new Error('the answer is a web page');
    await mkdir(dirname(path), { recursive: true });
    bar.start(Number(response.headers.get('content-length')), 0);
    await pipeline(
      response.body,
      async function* (chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
        for await (const chunk of chunks) {
          bar.increment(chunk.length);
          yield chunk;
        }
      },
      createWriteStream(partial),
    );
    await rename(partial, path);
  } finally {
    bar.stop();
    await Promise.all([rm(partial, { force: true }), dispatcher.destroy()]);
  }
}

/** Returns the model's folder, after fetching from Hugging Face whichever of its files are not there yet. */
export async function fetchModel(model: HubModel, directory: string = defaultModelDirectory()): Promise<string> {
  const folder = join(directory, model.repository);
  for (const file of model.files.filter((name) => !existsSync(join(folder, name)))) {
    const url = `${process.env.HF_ENDPOINT || 'https://huggingface.co'}/${model.repository}/resolve/${model.revision}/${file}`;
    try {
      await downloadFile(url, join(folder, file), `${basename(model.repository)}/${file}`);
    } catch (cause) {
      const advice = `without a network, put the file at ${join(folder, file)}`;
      throw new VetocacheError('MODEL_UNAVAILABLE', `cannot fetch ${url}: ${fetchFailure(cause)}; ${advice}`, {
        cause,
      });
    }
  }
  return folder;
}
