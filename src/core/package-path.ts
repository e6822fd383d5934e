import { join } from 'node:path';

/** A path inside the installed package, the same whether this module runs from `src/` or from `dist/`. */
export function packagePath(...segments: string[]): string {
  return join(import.meta.dirname, '..', '..', ...segments);
}
