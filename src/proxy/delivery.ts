import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Broadcast } from '../core/broadcast.js';
import { messageOf } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import { freshIds, type Rename } from '../protocols/call-ids.js';
import { formatEvent, jsonEvent, type StreamEvent } from '../protocols/events.js';
import type { Protocol, StreamSource, View } from '../protocols/protocol.js';
import { Stamp } from '../protocols/stamp.js';
import type { LiveStream } from './model-call.js';
import { end, STALL_MS, write } from './writing.js';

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
      ? this.#protocol.replayStream(JSON.parse(payload), view, new Stamp()).map(formatEvent).join('')
      : this.#protocol.replayJson(payload, view, new Stamp());
    headers['content-type'] = view.stream ? 'text/event-stream; charset=utf-8' : 'application/json';
    headers['content-length'] = Buffer.byteLength(body);
    end(this.#response.writeHead(200, headers), body);
  }

  /** Passes on the stream of this caller's own call. Its last event waits for `admitted`, so that a repeat sent at once is a hit. */
  async events({ bursts, headers, usageAsked }: LiveStream, admitted: Promise<unknown>): Promise<void> {
    const reader = this.#readerOf(bursts);
    this.#begin(headers);
    try {
      for await (const { events, last } of reader) {
        if (last) await admitted;
        await this.#send(events, { usageAsked });
      }
      end(this.#response);
    } catch (error) {
      this.breakOff(error);
    }
  }

  /**
   * Passes on the stream of another caller's call. Unless `mayCall`, nothing is sent before the first text, and a tool
   * call in its place returns false: this caller then needs a call of its own.
   */
  async sharedEvents(stream: LiveStream, admitted: Promise<unknown>, mayCall: boolean): Promise<boolean> {
    const { bursts, headers, usageAsked } = stream;
    const source = { usageAsked, stamp: new Stamp() };
    const held: StreamEvent[] = [];
    let begun = mayCall;
    try {
      for await (const { events, last } of this.#readerOf(bursts)) {
        const carried = mayCall ? [] : events.map(({ json }) => json && this.#protocol.carries(json));
        if (carried.includes('call')) {
          if (!begun) return false;
          throw new Error(
            'the call that this request shared went on to call a tool that was not offered; send it again',
          );
        }
        this.#begin(headers);
        begun ||= last || carried.includes('text') || !bursts.whole;
        for (const event of events) held.push(event);
        if (last) await admitted;
        // While events are held back, a comment keeps the connection from looking idle.
        await this.#send(
          begun ? held.splice(0).map((event) => this.#ownEvent(event)) : [{ comment: 'waiting' }],
          source,
        );
      }
      await this.#send(held, source);
      end(this.#response);
    } catch (error) {
      this.#begin(headers);
      await this.#send(held, source);
      this.breakOff(error);
    }
    return true;
  }

  /** Ends a stream that has begun. A clean end would hide the truncation from most clients. */
  breakOff(error: unknown): void {
    const event = formatEvent(this.#protocol.errorEvent(`vetocache: ${messageOf(error)}`));
    this.#response.setTimeout(STALL_MS).write(event, () => this.#response.destroy());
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
    end(response, rest);
  }

  #begin(headers: OutgoingHttpHeaders): void {
    if (!this.#response.headersSent) this.#response.writeHead(200, headers).flushHeaders();
  }

  #send(events: StreamEvent[], source: StreamSource): Promise<void> {
    const fitted = events.flatMap((event) => this.#protocol.relay(event, this.#view, source) ?? []);
    return write(this.#response, fitted.map(formatEvent).join(''));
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
