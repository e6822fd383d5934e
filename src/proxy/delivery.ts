import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Broadcast } from '../core/broadcast.js';
import { messageOf } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import { freshIds, type Rename } from '../protocols/call-ids.js';
import { formatEvent, jsonEvent, type StreamEvent } from '../protocols/events.js';
import type { Protocol, View } from '../protocols/protocol.js';
import type { Burst } from './model-call.js';

/** A client that takes nothing for this long is dropped, so that it does not hold a stream for ever. */
const STALL_MS = 60_000;

/** Resolves when the client is ready for more, or has gone. */
export async function write(response: ServerResponse, chunk: string | Buffer): Promise<void> {
  if (response.destroyed || response.write(chunk)) return;
  await new Promise<void>((resolve) => {
    const stalled = setTimeout(() => response.destroy(), STALL_MS);
    const done = (): void => {
      clearTimeout(stalled);
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
}

/** One caller of one API. */
export class Delivery {
  readonly #response: ServerResponse;
  readonly #protocol: Protocol;
  readonly #view: View;
  #rename: Rename | undefined;

  constructor(response: ServerResponse, protocol: Protocol, view: View) {
    this.#response = response;
    this.#protocol = protocol;
    this.#view = view;
  }

  /** A response made for another caller, with call ids that are this one's alone. */
  withOwnIds(payload: string): string {
    return JSON.stringify(this.#renamed(JSON.parse(payload)));
  }

  /** Sends a finished answer, as JSON or as a stream, whichever this caller asked for. Adds to `headers`. */
  replay(payload: string, headers: OutgoingHttpHeaders): void {
    const view = this.#view;
    const body = view.stream
      ? this.#protocol.replayStream(JSON.parse(payload), view).map(formatEvent).join('')
      : this.#protocol.replayJson(payload, view);
    headers['content-type'] = view.stream ? 'text/event-stream; charset=utf-8' : 'application/json';
    headers['content-length'] = Buffer.byteLength(body);
    this.#response.writeHead(200, headers).end(body);
  }

  /**
   * Passes a live stream on. Its last event waits for `admitted`, so that a repeat sent at once is a hit.
   * `shared` means that another caller's request made the stream.
   */
  async events(
    bursts: Broadcast<Burst>,
    headers: OutgoingHttpHeaders,
    admitted: Promise<unknown>,
    shared: boolean,
  ): Promise<void> {
    const response = this.#response;
    const reader = this.#readerOf(bursts);
    response.writeHead(200, headers).flushHeaders();
    try {
      for await (const { events, last } of reader) {
        if (last) await admitted;
        const fitted = events.flatMap(
          (event) => this.#protocol.relay(shared ? this.#ownEvent(event) : event, this.#view, shared) ?? [],
        );
        if (fitted.length > 0) await write(response, fitted.map(formatEvent).join(''));
      }
      response.end();
    } catch (error) {
      // A clean end would hide the truncation from most clients.
      const event = formatEvent(this.#protocol.errorEvent(`vetocache: ${messageOf(error)}`));
      response.setTimeout(STALL_MS).write(event, () => response.destroy());
    }
  }

  /** Passes on a reply that is no stream. It is held back while it fits, so that a break can still be a 502. */
  async bytes(
    bytes: Broadcast<Buffer>,
    status: number,
    headers: OutgoingHttpHeaders,
    admitted: Promise<unknown>,
  ): Promise<void> {
    const response = this.#response;
    const held: Buffer[] = [];
    for await (const chunk of this.#readerOf(bytes)) {
      held.push(chunk);
      if (bytes.whole) continue;
      if (!response.headersSent) response.writeHead(status, headers);
      await write(response, Buffer.concat(held.splice(0)));
    }
    await admitted;
    const rest = Buffer.concat(held);
    if (!response.headersSent) response.writeHead(status, { ...headers, 'content-length': rest.length });
    response.end(rest);
  }

  #ownEvent(event: StreamEvent): StreamEvent {
    // Most events carry text, and need not be written anew.
    const mayNameCall = /"(?:tool_calls|tool_use|call_id)"/.test(event.data ?? '');
    return event.json && mayNameCall ? jsonEvent(this.#renamed(event.json), event.name) : event;
  }

  #renamed(json: JsonObject): JsonObject {
    this.#rename ??= freshIds(this.#view.heldByProvider === true);
    return this.#protocol.tools.withIds(json, this.#rename);
  }

  #readerOf<Chunk>(broadcast: Broadcast<Chunk>): AsyncIterable<Chunk> {
    const reader = broadcast.read();
    const leave = (): void => void reader.return?.();
    if (this.#response.destroyed) leave();
    else this.#response.on('close', leave);
    return reader;
  }
}
