import { existsSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { VetocacheError } from '../core/errors.js';
import { isObject, type JsonObject, parseJsonOrUndefined } from '../core/json.js';
import { readText } from '../evaluate/text-file.js';
import { PROTOCOL_NAMES } from '../protocols/index.js';
import { GuardedStore } from '../stores/guarded-store.js';
import { isFile, isMemory, openStore, SERVER_STORES } from '../stores/open-store.js';
import type { WarmDefaults } from '../transfer/warm-rows.js';
import { printNotice } from './evaluate/output.js';
import { withProgressBar } from './progress-bar.js';
import { type FlagName, GATE_FLAGS, readSettings, withSettings } from './settings.js';

/** No client is waiting, so a busy store is given time. */
const STORE_LIMIT_MS = 60_000;
const WARM_SETTINGS: FlagName[] = [
  'store',
  'index',
  'upstream',
  'anthropicUpstream',
  'principal',
  'ttl',
  ...GATE_FLAGS,
];

interface WarmFlags extends Omit<WarmDefaults, 'headers'> {
  header?: Record<string, string>;
  systemFile?: string;
}

const counted = (count: number, one: string, many: string): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

function checkLasting(store: string): void {
  if (!isMemory(store)) return;
  const advice = `use a file, ${SERVER_STORES}`;
  throw new VetocacheError('INVALID_OPTIONS', `the store "memory" is private to one process; ${advice}`);
}

async function withStore(location: string, work: (store: GuardedStore) => Promise<void>): Promise<void> {
  checkLasting(location);
  // A failure is thrown, so it needs no notice.
  const store = new GuardedStore(await openStore(location), STORE_LIMIT_MS, () => {});
  await work(store).finally(() => store.close());
}

function exportCommand(): Command {
  const command = new Command('export').description("write a store's entries to standard output, as JSON Lines");
  return withSettings(command, ['store']).action(async () => {
    const { store: location } = readSettings(command);
    if (isFile(location) && !existsSync(location))
      throw new VetocacheError('NOT_FOUND', `there is no store at ${location}; name one with --store`);
    const { exportLines } = await import('../transfer/export.js');
    await withStore(location, async (store) => {
      let count = 0;
      for await (const lines of exportLines(store)) {
        // The reader has gone, or the disk is full. The handler of standard output tells which.
        if (await new Promise((written) => process.stdout.write(lines.join(''), written))) return;
        count += lines.length;
      }
      console.error(`Exported ${counted(count, 'entry', 'entries')}.`);
    });
  });
}

function importCommand(): Command {
  const command = new Command('import')
    .description('add the entries of an export to a store')
    .argument('<file>', 'what `export` wrote, or - for standard input');
  return withSettings(command, ['store']).action(async (file: string) => {
    const { importLines } = await import('../transfer/import.js');
    await withStore(readSettings(command).store, async (store) => {
      const { written, present, expired, faults } = await importLines(store, file);
      const others = `already there: ${present.toLocaleString('en')}; expired: ${expired.toLocaleString('en')}`;
      console.log(`Imported ${counted(written, 'entry', 'entries')} (${others}).`);
      if (written + present + expired + faults.count === 0) printNotice(`${file} is empty; did the export fail?`);
      const heading = `${counted(faults.count, 'line', 'lines')} of ${file} could not be imported:`;
      if (faults.count > 0) throw new VetocacheError('INVALID_FILE', faults.under(heading));
    });
  });
}

function headerArgument(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([^\s:]+):(.*)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Expected "Name: value".');
  return { ...earlier, [name.toLowerCase()]: value };
}

function objectArgument(text: string): JsonObject {
  const value = parseJsonOrUndefined(text);
  if (!isObject(value)) throw new InvalidArgumentError('Expected a JSON object.');
  return value;
}

function pathArgument(text: string): string {
  if (!/^\/(?:v1|openai)\//.test(text)) throw new InvalidArgumentError('Expected a path under /v1/ or /openai/.');
  return text;
}

async function runWarm(file: string, { header, systemFile, ...flags }: WarmFlags, command: Command): Promise<void> {
  const settings = readSettings(command);
  checkLasting(settings.store);
  const system = systemFile === undefined ? flags.system : await readText(systemFile);
  const defaults = { ...flags, system, headers: header };
  const { warm } = await import('../transfer/warm.js');
  const { rows, stored, repeated, skipped, entries, example } = await withProgressBar((progress) =>
    warm(file, defaults, settings, { progress, notify: printNotice }),
  );
  console.log(`Stored ${counted(stored, 'answer', 'answers')} from ${counted(rows, 'row', 'rows')}.`);
  if (example) console.log(`The first serves ${example}.`);
  if (repeated > 0) console.log(`${counted(repeated, 'row', 'rows')} gave way to a later one for the same request.`);
  if (skipped.count > 0) console.log(skipped.under('Left out, as the proxy would not store them:'));
  if (entries > settings.maxEntries)
    printNotice(
      `the store holds ${entries} entries; a proxy evicts those over its maxEntries (${settings.maxEntries})`,
    );
  if (stored === 0) process.exitCode = 1;
}

function warmCommand(): Command {
  const api = new Option('--api <name>', 'the API that clients call').choices(PROTOCOL_NAMES);
  const command = new Command('warm')
    .description('fill the cache from a request log or an FAQ, without calling a model')
    .argument('<file>', 'JSON Lines or CSV, with a question and an answer in each row')
    .addOption(
      new Option('--key <key>', 'the provider key that clients send; only its hash is kept').env('VETOCACHE_KEY'),
    )
    .option('--model <name>', 'the model that clients ask for')
    .addOption(api.default('chat'))
    .option('--system <text>', 'their system prompt')
    .addOption(new Option('--system-file <file>', 'the same, from a file, to its last character').conflicts('system'))
    .option('--body <json>', 'the other fields that they send, such as {"temperature":0}', objectArgument)
    .option('--header <header>', 'a header that they send, as "Name: value"; may be repeated', headerArgument)
    .option('--path <path>', "the path and query that they call, if it is not the API's usual one", pathArgument)
    .option('--tenant <name>', 'their value of tenantHeader')
    .option('--namespace <name>', 'their X-Cache-Namespace')
    .option('--tags <tags>', 'labels for invalidation, with commas between');
  return withSettings(command, WARM_SETTINGS).action(runWarm);
}

export const transferCommands = (): Command[] => [exportCommand(), importCommand(), warmCommand()];
