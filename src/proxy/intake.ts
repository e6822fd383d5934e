import type { IncomingMessage, ServerResponse } from 'node:http';
import { decoded } from './content-encoding.js';
import { HttpError } from './errors.js';
import type { ProxySettings } from './options.js';
import { joinChunks } from './shared-bytes.js';

type Limits = Pick<ProxySettings, 'maxBodyBytes' | 'maxBufferedBytes' | 'maxConcurrentRequests'>;

const overloaded = (limit: keyof Limits): HttpError =>
  new HttpError(503, 'overloaded', `too much is under way (${limit}); try again shortly`);

/** Bounds the requests under way and the bodies that they hold. Past a limit, a request is refused at once. */
export class Intake {
  readonly #limits: Limits;
  #requests = 0;
  #bytes = 0;
  readonly #arrived: (() => void)[] = [];

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  enter(response: ServerResponse): void {
    if (this.#requests >= this.#limits.maxConcurrentRequests) throw overloaded('maxConcurrentRequests');
    this.#requests++;
    response.on('close', () => this.#requests--);
  }

  /** The whole body, decoded. It counts against the limits until the response ends. */
  readBody(request: IncomingMessage, response: ServerResponse): Promise<Buffer> {
    const { maxBodyBytes, maxBufferedBytes } = this.#limits;
    const tooLarge = (): HttpError =>
      new HttpError(413, 'request_too_large', `the request body is over the limit of ${maxBodyBytes} bytes`);

    return new Promise((resolve, reject) => {
      if (Number(request.headers['content-length']) > maxBodyBytes) throw tooLarge();
      const source = decoded(request, request.headers['content-encoding']);
      if (!source) throw new HttpError(415, 'unsupported_encoding', 'Content-Encoding must be gzip, deflate or br');

      const chunks: Buffer[] = [];
      let held = 0;
      const release = (): void => {
        this.#bytes -= held;
        held = 0;
      };
      const refuse = (error: HttpError): void => {
        source.off('data', take);
        chunks.length = 0;
        release();
        request.unpipe();
        if (source !== request) source.destroy();
        // Most clients send their whole body before they read the answer.
        request.resume();
        reject(error);
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        held += chunk.length;
        this.#bytes += chunk.length;
        if (held > maxBodyBytes) refuse(tooLarge());
        else if (this.#bytes > Math.max(maxBufferedBytes, maxBodyBytes)) refuse(overloaded('maxBufferedBytes'));
      };
      response.on('close', release);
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
