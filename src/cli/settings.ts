import { readFileSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { messageOf, VetocacheError } from '../core/errors.js';
import { isObject, type JsonObject } from '../core/json.js';
import { parse } from '../core/parse.js';
import { type ProxySettings, proxyOptions } from '../proxy/options.js';
import { SERVER_STORES } from '../stores/open-store.js';

export function numberArgument(text: string): number {
  if (text.trim() === '' || Number.isNaN(Number(text))) throw new InvalidArgumentError('Expected a number.');
  return Number(text);
}

interface Flag {
  usage: string;
  help: string;
  numeric?: true;
}

/** The options that are flags too. The others are set in the configuration file. */
const FLAGS = {
  port: { usage: '--port <number>', help: 'the port to listen on', numeric: true },
  host: { usage: '--host <address>', help: 'the address to listen on' },
  upstream: { usage: '--upstream <url>', help: 'an OpenAI-style base URL, with its /v1' },
  anthropicUpstream: { usage: '--anthropic-upstream <url>', help: "Anthropic's base URL, without /v1" },
  principal: { usage: '--principal <name>', help: 'cache requests that have no key, all as this one tenant' },
  store: { usage: '--store <location>', help: `an SQLite file, memory, ${SERVER_STORES}` },
  index: { usage: '--index <place>', help: 'memory, or store to search in Postgres with pgvector' },
  embedder: { usage: '--embedder <name>', help: 'local, local:FOLDER, hashed or openai:MODEL' },
  embedderUrl: { usage: '--embedder-url <url>', help: 'the base URL for openai:MODEL' },
  embedderKey: { usage: '--embedder-key <key>', help: 'the key for openai:MODEL' },
  modelDirectory: { usage: '--model-directory <folder>', help: 'where downloaded models are kept' },
  profile: { usage: '--profile <name>', help: 'exact, strict, balanced or threshold' },
  mode: { usage: '--mode <name>', help: 'serve, or shadow to measure without serving' },
  adminToken: { usage: '--admin-token <token>', help: 'opens /admin and the dashboard' },
  logLevel: { usage: '--log-level <level>', help: 'debug, info, warn, error or silent' },
  minSimilarity: { usage: '--min-similarity <cosine>', help: 'the floor for candidates', numeric: true },
  volatility: { usage: '--volatility <policy>', help: 'for answers that decay: deny, ttl or allow' },
  ttl: { usage: '--ttl <seconds>', help: 'how long an entry lives', numeric: true },
  maxEntries: { usage: '--max-entries <count>', help: 'the most entries to keep', numeric: true },
  threads: { usage: '--threads <count>', help: 'for search and the embedder; all cores by default', numeric: true },
  workers: { usage: '--workers <count>', help: 'processes that share the port and the store', numeric: true },
} satisfies Partial<Record<keyof ProxySettings, Flag>>;

export type FlagName = keyof typeof FLAGS;

export const ALL_FLAGS = Object.keys(FLAGS) as FlagName[];

/** The flags that say how two prompts are compared. */
export const GATE_FLAGS: FlagName[] = [
  'embedder',
  'embedderUrl',
  'embedderKey',
  'modelDirectory',
  'profile',
  'minSimilarity',
  'volatility',
  'threads',
];

const variableOf = (name: string): string => `VETOCACHE_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

const flagsOf = new WeakMap<Command, readonly FlagName[]>();

/** Adds `--config` and the named flags. Each can also be set as a `VETOCACHE_*` variable. */
export function withSettings(command: Command, names: readonly FlagName[]): Command {
  const defaults = proxyOptions.parse({});
  for (const name of names) {
    const { usage, help, numeric }: Flag = FLAGS[name];
    const described = defaults[name] === undefined ? help : `${help} (default: ${defaults[name]})`;
    const option = new Option(usage, described).env(variableOf(name));
    command.addOption(numeric ? option.argParser(numberArgument) : option);
  }
  flagsOf.set(command, names);
  return command.addOption(new Option('--config <file>', 'a JSON file of options').env(variableOf('config')));
}

function readConfigFile(path: string): JsonObject {
  let config: unknown;
  try {
    config = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)));
  } catch (cause) {
    throw new VetocacheError('INVALID_FILE', `cannot read ${path} as JSON in UTF-8: ${messageOf(cause)}`, { cause });
  }
  if (!isObject(config)) throw new VetocacheError('INVALID_FILE', `${path} must hold one JSON object of options`);
  return config;
}

/** What the user set, unchecked and without defaults. A flag wins over its variable, and both win over the file. */
export function givenOptions(command: Command): JsonObject {
  const values = command.opts();
  const given = (flagsOf.get(command) ?? []).filter((name) => values[name] !== undefined);
  return {
    ...(values.config && readConfigFile(values.config)),
    ...Object.fromEntries(given.map((name) => [name, values[name]])),
  };
}

/** The settings of a command made by `withSettings`. `overrides` win over whatever the user set. */
export function readSettings(command: Command, overrides: JsonObject = {}): ProxySettings {
  return parse(proxyOptions, { ...givenOptions(command), ...overrides }, 'INVALID_OPTIONS', 'options');
}
