import { accessSync, constants, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { messageOf, VetocacheError } from '../../core/errors.js';
import type { Report } from '../../evaluate/report/model.js';

export interface OutputFlags {
  json?: boolean;
  html?: string;
}

/** Parses a flag that names a file to write, so that a bad path fails before the work and not after it. */
export function outputFile(path: string): string {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (path === '' || existing?.isDirectory()) throw new Error('expected the name of a file');
    accessSync(existing ? path : dirname(path), constants.W_OK);
    return path;
  } catch (error) {
    throw new InvalidArgumentError(`Cannot write there: ${messageOf(error)}`);
  }
}

export async function writeOutputFile(path: string, text: string, mode?: number): Promise<void> {
  await writeFile(path, text, { mode }).catch((cause) => {
    throw new VetocacheError('INVALID_FILE', `cannot write ${path}: ${messageOf(cause)}`, { cause });
  });
}

export const printNotice = (message: string): void => console.error(`vetocache: ${message}`);

export function withOutputFlags(command: Command): Command {
  return command
    .option('--json', 'print the results as JSON instead of tables')
    .option('--html <file>', 'also write a self-contained HTML report', outputFile);
}

/** Prints `results` as JSON or `report` as tables. Standard output carries nothing else. */
export async function printReport(flags: OutputFlags, results: unknown, report: Report): Promise<void> {
  const { printableJson } = await import('../../evaluate/report/format.js');
  const { renderTerminal } = await import('../../evaluate/report/terminal.js');
  process.stdout.write(flags.json ? `${printableJson(results)}\n` : renderTerminal(report));
  if (flags.html === undefined) return;
  const { renderHtml } = await import('../../evaluate/report/html.js');
  await writeOutputFile(flags.html, renderHtml(report));
  process.stderr.write(`Wrote ${flags.html}\n`);
}
