import type { Query } from '../cache/query.js';
import { isTooHot } from '../cache/sampling.js';
import type { Notify } from '../core/breaker.js';
import { VetocacheError } from '../core/errors.js';
import type { Reason } from '../core/reasons.js';
import type { Progress } from '../evaluate/progress.js';
import { LineFaults } from '../evaluate/rows.js';
import { PROTOCOLS } from '../protocols/index.js';
import { queriesFor } from '../proxy/cacheable.js';
import { headerPicker } from '../proxy/keyed-headers.js';
import type { ProxySettings } from '../proxy/options.js';
import { completionRequest } from '../proxy/parsing.js';
import { Upstreams } from '../proxy/upstreams.js';
import { openService, type Service } from '../service.js';
import { inPages } from '../stores/store.js';
import { readWarmRows, type WarmDefaults, type WarmRow } from './warm-rows.js';

const ROWS_AT_ONCE = 16;
/** No client is waiting, and a row that timed out would be judged without its vector. */
const PATIENCE_MS = 60_000;

/** These mean that the command was given too little, and not that one request cannot be cached. */
const MISSING: Partial<Record<Reason, string>> = {
  no_credential: 'it has no credential; give the key that clients send in VETOCACHE_KEY, or --principal',
  no_tenant: 'it names no tenant, as tenantHeader requires; add the column, or give --tenant',
  no_end_user: 'it names no user, as endUser.required demands; add the column',
};
const UNKNOWN_RESPONSE =
  'a client may continue a stored Response by its id, which the provider would not know; give --body \'{"store":false}\' and send that too';

export interface Warmed {
  rows: number;
  stored: number;
  /** Rows that a later one for the same request replaced. */
  repeated: number;
  /** The rows that the proxy would not have stored either. */
  skipped: LineFaults;
  /** How many entries the store now holds. */
  entries: number;
  /** What the first stored row was keyed under. */
  example: string | undefined;
}

type Keyed = { query: Query; upstream: string } | { bypass: Reason };

/** Keys a row with the proxy's own code. It throws if the row can never be right. */
function keyerOf(settings: ProxySettings, service: Service, upstreams: Upstreams): (row: WarmRow) => Keyed {
  const pick = headerPicker(settings);
  const options = { requestStreamUsage: false, rewordStoredResponses: settings.rewordStoredResponses };
  return ({ api, target, headers, principal, body, madeUp }) => {
    const parsed = completionRequest({ bytes: Buffer.from(JSON.stringify(body)), api, options });
    if ('invalid' in parsed) throw new Error(parsed.invalid);
    const { model, reading } = parsed;
    if ('bypass' in reading) return reading;
    if (madeUp && reading.view.heldByProvider && !settings.rewordStoredResponses) throw new Error(UNKNOWN_RESPONSE);
    const deployment = /^\/openai\/deployments\/([^/]+)\//.exec(target)?.[1];
    const upstream = upstreams.choose(PROTOCOLS[api].vendor, deployment ?? model);
    const queries = queriesFor(
      { settings, service },
      { keyedHeaders: pick(headers), target, deployment },
      { ...upstream, principal: principal ?? upstream.principal },
      { model, endUser: reading.endUser, asked: [reading.request] },
    );
    if (!('bypass' in queries)) return { query: queries[0] as Query, upstream: upstream.origin };
    if (MISSING[queries.bypass]) throw new Error(MISSING[queries.bypass]);
    return queries;
  };
}

/** Says why the row was not stored, if it was not. */
async function store(service: Service, { api, reply }: WarmRow, query: Query): Promise<string | undefined> {
  const { cache, entries, agents, settings } = service;
  const answer = { ...PROTOCOLS[api].inspect(reply), payload: JSON.stringify(reply) };
  const policy = agents.policyFor(query);
  if (await cache.admit(query, policy, answer, await entries.beginWrite())) return undefined;
  if (!entries.available || !entries.writable) throw new VetocacheError('STORE_UNAVAILABLE', 'the store is failing');
  const reason = query.bypass ?? (isTooHot(query.request, settings) ? 'temperature' : policy.bypass(query));
  return reason ?? 'the answer is blank, cut off, refused, too large, a tool call, or not the JSON that was asked for';
}

/** Stores the file's answers as the proxy would have. If any row is malformed, it stores none and throws `INVALID_FILE`. */
export async function warm(
  path: string,
  defaults: WarmDefaults,
  settings: ProxySettings,
  { progress, notify }: { progress: Progress; notify: Notify },
): Promise<Warmed> {
  // It must not evict or embed again what a proxy with other options has stored.
  const guest = { maxEntries: Number.MAX_SAFE_INTEGER, embedderTimeoutMs: PATIENCE_MS, storeTimeoutMs: PATIENCE_MS };
  const service = await openService({ ...settings, ...guest, mode: 'serve', onNotice: notify }, { backfill: false });
  const upstreams = new Upstreams(settings);
  try {
    const keyOf = keyerOf(settings, service, upstreams);
    const latest = new Map<string | number, WarmRow>();
    const check = (row: WarmRow): void => {
      const keyed = keyOf(row);
      latest.set('query' in keyed ? keyed.query.exactKey : row.line, row);
    };
    const { length: rows } = await readWarmRows(path, defaults, settings, { check, notify });
    const skipped = new LineFaults();
    let [done, example]: [number, string | undefined] = [0, undefined];
    const attempt = async (row: WarmRow): Promise<string | undefined> => {
      const keyed = keyOf(row);
      if ('bypass' in keyed) return keyed.bypass;
      const reason = await store(service, row, keyed.query);
      const { model, principal } = keyed.query.request;
      if (!reason)
        example ??= `${row.target.split('?')[0]} at ${keyed.upstream}, model ${model}, principal ${principal}`;
      return reason;
    };
    for (const page of inPages([...latest.values()], ROWS_AT_ONCE)) {
      progress('warming', done, latest.size);
      const reasons = await Promise.all(page.map(attempt));
      for (const [at, { line }] of page.entries()) if (reasons[at]) skipped.add(line, reasons[at]);
      done += page.length;
    }
    progress('warming', done, latest.size);
    return {
      rows,
      stored: done - skipped.count,
      repeated: rows - done,
      skipped,
      entries: service.entries.size,
      example,
    };
  } finally {
    await Promise.all([service.close(), upstreams.close()]);
  }
}
