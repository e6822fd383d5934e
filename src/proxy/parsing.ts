// What the proxy does with the bytes of a body. Each function takes and gives plain data, so a worker can run it.

import { messageOf } from '../core/errors.js';
import { label } from '../core/fields.js';
import { canonicalJson, isObject, type JsonObject } from '../core/json.js';
import { digest } from '../core/keys.js';
import type { Reason } from '../core/reasons.js';
import type { PlainForm } from '../core/request.js';
import { type EmbeddingsReading, readEmbeddings } from '../protocols/embeddings.js';
import { PROTOCOLS, type ProtocolName } from '../protocols/index.js';
import type { Bypass, Reading, ReadOptions } from '../protocols/protocol.js';
import { joinChunks, LARGE_BODY_BYTES, MOST_CHARACTERS_KEYED } from './shared-bytes.js';

export type Parsed<Read> = { invalid: string } | { model: string; reading: Read | Bypass };

export type WireReading = Omit<Reading, 'upstreamBody'> & { upstreamBody?: Uint8Array | undefined };

const utf8 = new TextDecoder('utf-8', { fatal: true });

function parseRequest<Read>(bytes: Uint8Array, read: (body: JsonObject) => Read | { bypass: Reason }): Parsed<Read> {
  let body: unknown;
  try {
    body = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    return { invalid: `the request body is not valid JSON: ${messageOf(error)}` };
  }
  if (!isObject(body)) return { invalid: 'the request body must be a JSON object' };
  const model = label.safeParse(body.model).data ?? '';
  try {
    return { model, reading: read(body) };
  } catch {
    // Nested too deeply to key, for one. Upstream may still answer it.
    return { model, reading: { bypass: 'unsupported' } };
  }
}

/** Leaves the event loop a digest to key on, in place of a history or attachments of any size. */
function condensed(reading: Reading): Reading | { bypass: Reason } {
  const { context, chain, plainForms = [], ...others } = reading.request;
  const request = { ...others, steps: others.steps?.map(({ result: _, ...call }) => call) };
  if (JSON.stringify([request, reading.endUser, reading.view]).length > MOST_CHARACTERS_KEYED) {
    return { bypass: 'too_large' };
  }
  const digests = (whole: Pick<PlainForm, 'context' | 'chain'>): { context: string; chain: string } => ({
    context: digest(canonicalJson(whole.context)),
    chain: digest(canonicalJson(whole.chain)),
  });
  const forms = plainForms.map((form) => ({ ...form, ...digests(form) }));
  return { ...reading, request: { ...request, ...digests({ context, chain }), plainForms: forms } };
}

export function completionRequest(job: {
  bytes: Uint8Array;
  api: ProtocolName;
  options: ReadOptions;
}): Parsed<WireReading> {
  return parseRequest<WireReading>(job.bytes, (body) => {
    const whole = PROTOCOLS[job.api].read(body, job.options);
    const reading = 'bypass' in whole || job.bytes.length <= LARGE_BODY_BYTES ? whole : condensed(whole);
    if ('bypass' in reading) return reading;
    const { upstreamBody } = reading;
    return { ...reading, upstreamBody: upstreamBody ? joinChunks([Buffer.from(upstreamBody)]) : undefined };
  });
}

export function modelNamed({ bytes }: { bytes: Uint8Array }): string | undefined {
  const parsed = parseRequest(bytes, () => undefined);
  return 'model' in parsed ? parsed.model : undefined;
}

export function embeddingsRequest({ bytes }: { bytes: Uint8Array }): Parsed<EmbeddingsReading> {
  return parseRequest<EmbeddingsReading>(bytes, (body) =>
    bytes.length > MOST_CHARACTERS_KEYED ? { bypass: 'too_large' } : readEmbeddings(body),
  );
}
