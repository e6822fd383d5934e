import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Traffic } from '../../evaluate/traffic/traffic.js';
import type { ProxySettings } from '../../proxy/options.js';
import { type FlagName, GATE_FLAGS } from '../settings.js';
import { printNotice } from './output.js';

const MOST_GENERATED = 1_000_000;

export const REPLAY_SETTINGS: FlagName[] = [...GATE_FLAGS, 'ttl', 'maxEntries'];

export interface TrafficFlags {
  log?: string;
  requests: number;
  seed: number;
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

export function withTrafficFlags(command: Command): Command {
  const requests = new Option('--requests <count>', 'how many requests to generate').default(3000);
  const seed = new Option('--seed <number>', 'for the generator').default(1);
  return command
    .option('--log <file>', 'your request log, JSONL or CSV (default: generated traffic)')
    .addOption(requests.argParser(wholeNumber(1, MOST_GENERATED)).conflicts('log'))
    .addOption(seed.argParser(wholeNumber(0, 2 ** 32 - 1)).conflicts('log'));
}

export async function readTraffic({ log, requests, seed }: TrafficFlags, settings: ProxySettings): Promise<Traffic> {
  if (log === undefined) return (await import('../../evaluate/traffic/generate.js')).generateTraffic(requests, seed);
  return (await import('../../evaluate/traffic/log.js')).loadLog(log, settings.endUser.shared, printNotice);
}
