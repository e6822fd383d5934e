import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, VetocacheError } from '../core/errors.js';
import { isObject } from '../core/json.js';
import { POOLING_MODES, type PoolingMode } from './pooling.js';

const USUAL_PATH = '1_Pooling';
/** A mode is named by `pooling_mode`, or switched on by a flag such as `pooling_mode_cls_token`. */
const FLAG = /^pooling_mode_(?:(cls|max|mean)_tokens?|(weightedmean)_tokens|(.+))$/;

async function readJson<Result>(path: string, read: (json: unknown) => Result): Promise<Result | undefined> {
  if (!existsSync(path)) return undefined;
  try {
    return read(JSON.parse(new TextDecoder().decode(await readFile(path))));
  } catch (cause) {
    throw new VetocacheError('INVALID_OPTIONS', `cannot use ${path}: ${messageOf(cause)}`, { cause });
  }
}

function poolingPath(modules: unknown): string | undefined {
  if (!Array.isArray(modules)) throw new Error('expected a list of modules');
  return modules.find((module) => /\bPooling$/.test(module.type))?.path;
}

function modesIn(config: unknown): PoolingMode[] {
  if (!isObject(config)) throw new Error('expected a JSON object');
  const flagged = Object.keys(config).flatMap(
    (name) => (config[name] && FLAG.exec(name)?.slice(1).find(Boolean)) || [],
  );
  const named: unknown[] = config.pooling_mode ? [config.pooling_mode].flat() : flagged;
  const modes = POOLING_MODES.filter((mode) => named.includes(mode));
  if (modes.length > 0 && modes.length === named.length) return modes;
  throw new Error(`expected pooling by ${POOLING_MODES.join(', ')}, but found ${named.join(', ') || 'none'}`);
}

/** How a sentence-transformers folder says to pool its tokens. One that does not say is pooled by the mean. */
export async function readPooling(folder: string): Promise<PoolingMode[]> {
  const path = (await readJson(join(folder, 'modules.json'), poolingPath)) ?? USUAL_PATH;
  return (await readJson(join(folder, path, 'config.json'), modesIn)) ?? ['mean'];
}
