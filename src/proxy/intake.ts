import type { IncomingMessage, ServerResponse } from 'node:http';
import { getHeapStatistics } from 'node:v8';
import { decoded } from './content-encoding.js';
import { HttpError } from './errors.js';
import type { ProxySettings } from './options.js';
import { joinChunks, LARGE_BODY_BYTES, MOST_CHARACTERS_KEYED } from './shared-bytes.js';

type Limits = Pick<ProxySettings, 'maxBodyBytes' | 'maxBufferedBytes' | 'maxConcurrentRequests'>;

/** What is parsed lies on the JavaScript heap, and takes a few times its size there. */
const HEAP_SHARE = 0.25;
/** Large replies may fill only this share of a limit, so that requests and small replies still have room. */
const REPLY_SHARE = 1 / 3;
/** `maxConcurrentRequests` bounds what is this small, so it is never refused for the heap's sake. */
const SMALL_BYTES = 16 * 1024;

/** Memory that one request or reply has been granted. */
export interface Hold {
  /** Takes nothing, and returns false, where there is no room. `heapBytes` is for what is parsed. */
  take(bytes: number, heapBytes?: number): boolean;
  /** Gives it all back. */
  release(): void;
}

export const overloaded = (limit: keyof Limits): HttpError =>
  new HttpError(503, 'overloaded', `too much is under way (${limit}); try again shortly`);

/** Bounds the requests under way and the bodies and replies that they hold. Past a limit, a request is refused at once. */
export class Intake {
  readonly #limits: Limits;
  #requests = 0;
  #bytes = 0;
  #heapBytes = 0;
  readonly #mostHeapBytes = getHeapStatistics().heap_size_limit * HEAP_SHARE;
  readonly #arrived: (() => void)[] = [];

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  enter(response: ServerResponse): void {
    if (this.#requests >= this.#limits.maxConcurrentRequests) throw overloaded('maxConcurrentRequests');
    this.#requests++;
    response.on('close', () => this.#requests--);
  }

  hold(kind: 'request' | 'reply'): Hold {
    const mostBytes = Math.max(this.#limits.maxBufferedBytes, this.#limits.maxBodyBytes);
    let [held, heldOnHeap] = [0, 0];
    return {
      take: (bytes, heapBytes = 0) => {
        const share =
          kind === 'reply' && Math.max(held + bytes, heldOnHeap + heapBytes) > LARGE_BODY_BYTES ? REPLY_SHARE : 1;
        if (bytes > 0 && this.#bytes + bytes > mostBytes * share) return false;
        const large = heapBytes > 0 && heldOnHeap + heapBytes > SMALL_BYTES;
        if (large && this.#heapBytes + heapBytes > this.#mostHeapBytes * share) return false;
        held += bytes;
        heldOnHeap += heapBytes;
        this.#bytes += bytes;
        this.#heapBytes += heapBytes;
        return true;
      },
      release: () => {
        this.#bytes -= held;
        this.#heapBytes -= heldOnHeap;
        [held, heldOnHeap] = [0, 0];
      },
    };
  }

  /** A hold that ends with the response, if not before. */
  holdFor(response: ServerResponse, kind: 'request' | 'reply'): Hold {
    const hold = this.hold(kind);
    response.on('close', hold.release);
    return { take: (bytes, heapBytes) => response.destroyed || hold.take(bytes, heapBytes), release: hold.release };
  }

  /** The whole body, decoded. It counts against the limits until the response ends. */
  readBody(request: IncomingMessage, response: ServerResponse): Promise<Buffer> {
    const { maxBodyBytes } = this.#limits;
    const tooLarge = (): HttpError =>
      new HttpError(413, 'request_too_large', `the request body is over the limit of ${maxBodyBytes} bytes`);

    return new Promise((resolve, reject) => {
      if (Number(request.headers['content-length']) > maxBodyBytes) throw tooLarge();
      const source = decoded(request, request.headers['content-encoding']);
      if (!source) throw new HttpError(415, 'unsupported_encoding', 'Content-Encoding must be gzip, deflate or br');

      const chunks: Buffer[] = [];
      let held = 0;
      const hold = this.holdFor(response, 'request');
      const refuse = (error: HttpError): void => {
        source.off('data', take);
        chunks.length = 0;
        hold.release();
        request.unpipe();
        if (source !== request) source.destroy();
        // Most clients send their whole body before they read the answer.
        request.resume();
        reject(error);
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        held += chunk.length;
        if (held > maxBodyBytes) refuse(tooLarge());
        else if (!hold.take(chunk.length, held > MOST_CHARACTERS_KEYED ? 0 : chunk.length))
          refuse(overloaded('maxBufferedBytes'));
      };
      source.on('data', take);
      source.on('end', () => this.#atEndOfTurn(() => resolve(joinChunks(chunks.splice(0)))));
      source.on('error', ({ message }) => refuse(new HttpError(400, 'invalid_body', `unreadable body: ${message}`)));
    });
  }

  /**
   * Requests that arrive together go on together. Each step then runs for all of them while its code is in the CPU's
   * cache, and their responses wake a client once and not once each.
   */
  #atEndOfTurn(proceed: () => void): void {
    if (this.#arrived.push(proceed) > 1) return;
    setImmediate(() => {
      for (const each of this.#arrived.splice(0)) each();
    });
  }
}
