import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { FastifyInstance, RouteHandlerMethod } from 'fastify';
import { packagePath } from '../../core/package-path.js';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
};

const HEADERS = {
  // Trusted Types make the browser refuse to parse any string as markup, so a prompt can only ever be text.
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

const serve =
  (name: string): RouteHandlerMethod =>
  async (_request, reply) =>
    reply
      .headers({ ...HEADERS, 'content-type': TYPES[extname(name)] })
      .send(await readFile(packagePath('dashboard', name)));

/** The page and its files hold no data, so they need no token. Its addresses are relative, to work under a prefix. */
export function dashboardRoutes(app: FastifyInstance): void {
  app.get('/dashboard', serve('index.html'));
  app.get('/dashboard/', (_request, reply) => reply.redirect('../dashboard'));
  for (const name of readdirSync(packagePath('dashboard'))) {
    if (extname(name) in TYPES && name !== 'index.html') app.get(`/dashboard/${name}`, serve(name));
  }
}
