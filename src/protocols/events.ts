import { createParser } from 'eventsource-parser';
import { isObject, type JsonObject, parseJsonOrUndefined } from '../core/json.js';

/** A server-sent event, or a comment (which has only `comment`). */
export interface StreamEvent {
  name?: string | undefined;
  data?: string;
  /** `data`, where it is a JSON object. Shared between callers, so never changed. */
  json?: JsonObject | undefined;
  comment?: string;
}

export function jsonEvent(json: JsonObject, name?: string): StreamEvent {
  return { name, data: JSON.stringify(json), json };
}

/** An event named after its own `type`, as Responses and Messages send them. */
export function typedEvent(type: string, fields: JsonObject = {}): StreamEvent {
  return jsonEvent({ type, ...fields }, type);
}

export function formatEvent({ name, data, comment }: StreamEvent): string {
  if (data === undefined) return `: ${comment}\n\n`;
  return `${name === undefined ? '' : `event: ${name}\n`}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;
}

/** Returns a function that takes the next bytes of a stream, cut anywhere, and gives the events that they complete. */
export function eventReader(longestEvent: number): (bytes: Uint8Array) => StreamEvent[] {
  const decoder = new TextDecoder();
  const events: StreamEvent[] = [];
  const parser = createParser({
    maxBufferSize: longestEvent,
    onEvent({ event, data }) {
      const json = data.startsWith('[') ? undefined : parseJsonOrUndefined(data);
      events.push({ name: event, data, json: isObject(json) ? json : undefined });
    },
    onComment: (comment) => events.push({ comment }),
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') throw error;
    },
  });
  return (bytes) => {
    parser.feed(decoder.decode(bytes, { stream: true }));
    return events.splice(0);
  };
}
