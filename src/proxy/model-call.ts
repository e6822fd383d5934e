import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { Call, CallControls } from '../cache/decision.js';
import { Broadcast } from '../core/broadcast.js';
import { isObject, parseJsonOrUndefined } from '../core/json.js';
import { type Answer, NO_ANSWER } from '../core/request.js';
import { eventReader, type StreamEvent } from '../protocols/events.js';
import type { Protocol } from '../protocols/protocol.js';
import type { HttpError } from './errors.js';
import type { Hold } from './intake.js';
import { LARGE_BODY_BYTES } from './shared-bytes.js';
import type { ModelReply } from './stream-usage.js';

const BLANK_LINE = Buffer.from('\n\n');
/** An event is held as text, parsed, and assembled. */
const HEAP_COPIES = 3;

/** The events that arrived together. The one that ends the stream comes alone, as `last`. */
export interface Burst {
  events: StreamEvent[];
  last: boolean;
}

interface ReplyHead {
  status: number;
  headers: IncomingHttpHeaders;
}

export type LiveStream = ReplyHead & { bursts: Broadcast<Burst>; usageAsked: boolean };

/** Upstream's reply, for every caller that shares it. A body that breaks off fails with an `HttpError`. */
export type LiveReply = LiveStream | (ReplyHead & { bytes: Broadcast<Buffer> });

interface CallSettings {
  protocol: Protocol;
  /** The most of one reply that is held in memory. */
  limitBytes: number;
  /** Counts a large reply against the limit on all that is held. */
  hold: Hold;
  ask(signal: AbortSignal): Promise<ModelReply>;
  failure(cause: unknown): HttpError;
}

type Pump = Pick<CallSettings, 'protocol' | 'limitBytes' | 'hold'> & Pick<CallControls, 'closeToJoiners'>;

/** Ends with `undefined`, the cue to supply the blank line that some servers leave off their last event. */
async function* chunksOf(body: Readable): AsyncGenerator<Buffer | undefined> {
  yield* body.iterator({ destroyOnReturn: false });
  yield undefined;
}

/** Returns a function to call with each chunk's length. A reply that there is no room to keep only passes through. */
function keeper(broadcast: Broadcast<Burst> | Broadcast<Buffer>, hold: Hold): (bytes: number) => void {
  let total = 0;
  return (bytes) => {
    total += bytes;
    if (broadcast.whole && (total <= LARGE_BODY_BYTES || hold.take(bytes, HEAP_COPIES * bytes))) return;
    broadcast.forgetStart();
    hold.release();
  };
}

async function pumpEvents({ body, usageAsked }: ModelReply, bursts: Broadcast<Burst>, pump: Pump): Promise<Answer> {
  const { protocol, limitBytes, closeToJoiners } = pump;
  const read = eventReader(limitBytes);
  const keep = keeper(bursts, pump.hold);
  let assembler = protocol.assembler(usageAsked);
  for await (const bytes of chunksOf(body)) {
    const events = read(bytes ?? BLANK_LINE);
    const end = events.findIndex((event) => assembler.add(event));
    // What was left over is half an event, which no client could parse.
    if (!bytes && end < 0) break;
    await bursts.push({ events: end < 0 ? events : events.slice(0, end), last: false }, bytes?.length ?? 0);
    keep(bytes?.length ?? 0);
    if (end >= 0) {
      await bursts.push({ events: events.slice(end, end + 1), last: true }, 0);
      const response = bursts.whole ? assembler.response() : undefined;
      return response ? { ...protocol.inspect(response), payload: JSON.stringify(response) } : NO_ANSWER;
    }
    if (bursts.whole) continue;
    closeToJoiners();
    // Too long to keep: from here on, an assembler only watches for the end.
    assembler = protocol.assembler(usageAsked);
  }
  if (assembler.lacksOnlyTerminator?.()) return NO_ANSWER;
  throw new Error('its stream ended before the answer did');
}

async function pumpBytes({ status, body }: ModelReply, bytes: Broadcast<Buffer>, pump: Pump): Promise<Answer> {
  const kept: Buffer[] = [];
  const keep = keeper(bytes, pump.hold);
  for await (const chunk of body) {
    await bytes.push(chunk, chunk.length);
    keep(chunk.length);
    kept.push(chunk);
    if (bytes.whole) continue;
    kept.length = 0;
    pump.closeToJoiners();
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
    const { status, headers, body, usageAsked } = reply;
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
      } finally {
        settings.hold.release();
      }
    };
    if (status === 200 && /^text\/event-stream/i.test(String(headers['content-type']))) {
      const bursts = new Broadcast<Burst>(settings.limitBytes, controls.handedOver);
      return { live: { status, headers, bursts, usageAsked }, answer: finish(bursts, pumpEvents(reply, bursts, pump)) };
    }
    const bytes = new Broadcast<Buffer>(settings.limitBytes, controls.handedOver);
    return { live: { status, headers, bytes }, answer: finish(bytes, pumpBytes(reply, bytes, pump)) };
  });
  const live = started.then((call) => call.live);
  // A call made in the background has no reader for `live`; its failure shows in `answer`.
  live.catch(() => {});
  return { live, answer: started.then((call) => call.answer) };
}
