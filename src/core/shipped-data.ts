import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { VetocacheError } from './errors.js';
import { packagePath } from './package-path.js';

/** Reads a file under `data/`, and checks it against the `SHA256SUMS` beside it, which its recipe wrote. */
export function readShippedFile(path: string): Buffer {
  const [folder = '', name] = path.split('/');
  const bytes = readFileSync(packagePath('data', path));
  const sums = readFileSync(packagePath('data', folder, 'SHA256SUMS'), 'utf8').split(/\r?\n/);
  if (sums.includes(`${hash('sha256', bytes)}  ${name}`)) return bytes;
  throw new VetocacheError('INVALID_FILE', `data/${path} is damaged; install vetocache again`);
}
