import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { Call, CallControls } from '../cache/resolver.js';
import { Broadcast } from '../core/broadcast.js';
import { isObject, parseJsonOrUndefined } from '../core/json.js';
import { type Answer, NO_ANSWER } from '../core/request.js';
import { eventReader, type StreamEvent } from '../protocols/events.js';
import type { Protocol } from '../protocols/protocol.js';
import type { HttpError } from './errors.js';
import type { UpstreamReply } from './upstream-reply.js';

const BLANK_LINE = Buffer.from('\n\n');

/** The events that arrived together. The one that ends the stream comes alone, as `last`. */
export interface Burst {
  events: StreamEvent[];
  last: boolean;
}

/** Upstream's reply, for every caller that shares it. A body that breaks off fails with an `HttpError`. */
export type LiveReply = { status: number; headers: IncomingHttpHeaders } & (
  | { bursts: Broadcast<Burst> }
  | { bytes: Broadcast<Buffer> }
);

interface CallSettings {
  protocol: Protocol;
  /** The most of one reply that is held in memory. */
  limitBytes: number;
  ask(signal: AbortSignal): Promise<UpstreamReply>;
  failure(cause: unknown): HttpError;
}

type Pump = Pick<CallSettings, 'protocol' | 'limitBytes'> & Pick<CallControls, 'closeToJoiners'>;

/** Ends with `undefined`, the cue to supply the blank line that some servers leave off their last event. */
async function* chunksOf(body: Readable): AsyncGenerator<Buffer | undefined> {
  yield* body.iterator({ destroyOnReturn: false });
  yield undefined;
}

async function pumpEvents(body: Readable, bursts: Broadcast<Burst>, pump: Pump): Promise<Answer> {
  const { protocol, limitBytes, closeToJoiners } = pump;
  const read = eventReader(limitBytes);
  let assembler = protocol.assembler();
  for await (const bytes of chunksOf(body)) {
    const events = read(bytes ?? BLANK_LINE);
    const end = events.findIndex((event) => assembler.add(event));
    // What was left over is half an event, which no client could parse.
    if (!bytes && end < 0) break;
    await bursts.push({ events: end < 0 ? events : events.slice(0, end), last: false }, bytes?.length ?? 0);
    if (end >= 0) {
      await bursts.push({ events: events.slice(end, end + 1), last: true }, 0);
      const response = bursts.whole ? assembler.response() : undefined;
      return response ? { ...protocol.inspect(response), payload: JSON.stringify(response) } : NO_ANSWER;
    }
    if (bursts.whole) continue;
    closeToJoiners();
    // Too long to keep: from here on, an assembler only watches for the end.
    assembler = protocol.assembler();
  }
  if (assembler.lacksOnlyTerminator?.()) return NO_ANSWER;
  throw new Error('its stream ended before the answer did');
}

async function pumpBytes({ status, body }: UpstreamReply, bytes: Broadcast<Buffer>, pump: Pump): Promise<Answer> {
  const kept: Buffer[] = [];
  for await (const chunk of body) {
    await bytes.push(chunk, chunk.length);
    if (bytes.whole) kept.push(chunk);
    else pump.closeToJoiners();
  }
  if (status !== 200 || !bytes.whole) return NO_ANSWER;
  const payload = Buffer.concat(kept).toString();
  const response = parseJsonOrUndefined(payload);
  return isObject(response) ? { ...pump.protocol.inspect(response), payload } : NO_ANSWER;
}

/** Starts a model call whose reply is passed on as it comes, and assembled for the cache meanwhile. */
export function startModelCall(settings: CallSettings, controls: CallControls): Call<Promise<LiveReply>> {
  const pump = { ...settings, closeToJoiners: controls.closeToJoiners };
  const started = settings.ask(controls.signal).then((reply) => {
    const { status, headers, body } = reply;
    // A client that retries an error must reach upstream, not this call again.
    if (status !== 200) controls.closeToJoiners();
    const finish = async (
      broadcast: Broadcast<Burst> | Broadcast<Buffer>,
      pumping: Promise<Answer>,
    ): Promise<Answer> => {
      try {
        const answer = await pumping;
        broadcast.end();
        // Reading to the end frees the connection for the next call.
        body.resume();
        return answer;
      } catch (cause) {
        broadcast.fail(settings.failure(cause));
        body.destroy();
        throw settings.failure(cause);
      }
    };
    if (status === 200 && /^text\/event-stream/i.test(String(headers['content-type']))) {
      const bursts = new Broadcast<Burst>(settings.limitBytes);
      return { live: { status, headers, bursts }, answer: finish(bursts, pumpEvents(body, bursts, pump)) };
    }
    const bytes = new Broadcast<Buffer>(settings.limitBytes);
    return { live: { status, headers, bytes }, answer: finish(bytes, pumpBytes(reply, bytes, pump)) };
  });
  const live = started.then((call) => call.live);
  // A call made in the background has no reader for `live`; its failure shows in `answer`.
  live.catch(() => {});
  return { live, answer: started.then((call) => call.answer) };
}
