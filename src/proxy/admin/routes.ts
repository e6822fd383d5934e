import { hash, timingSafeEqual } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { type BlockedPair, blockedPairs, principalsBlocking } from '../../audit/blocked-pairs.js';
import type { Report } from '../../audit/report.js';
import { parse } from '../../core/parse.js';
import { explainPair } from '../../library/explain.js';
import { invalidate } from '../../library/invalidate.js';
import type { Health } from '../../service.js';
import type { ProxyContext } from '../context.js';
import { HttpError } from '../errors.js';
import { dashboardRoutes } from './dashboard.js';
import { searchEntries } from './entry-search.js';
import { addAuditMetrics } from './metrics.js';
import { PAIR_FORMATS } from './pair-formats.js';

export type Overview = Report & { entries: number; health: Health };

export interface BlockedList {
  pairs: BlockedPair[];
  total: number;
}

const LONGEST_BODY_BYTES = 256 * 1024;

const decisionsQuery = z.looseObject({ limit: z.coerce.number().optional() });
const pairsQuery = z.strictObject({ format: z.enum(['jsonl', 'csv']).default('jsonl') });
const explainBody = z.strictObject({ a: z.string().min(1), b: z.string().min(1) });
const blockedQuery = z.strictObject({ limit: z.coerce.number().int().min(1).default(50) });
const unblockBody = z.strictObject({ pairId: z.string().min(1) });
const resumeBody = z.strictObject({ namespace: z.string() });

function checkToken(token: string | undefined, authorization = ''): void {
  if (token === undefined) {
    throw new HttpError(403, 'admin_closed', 'the admin routes are closed; open them with --admin-token');
  }
  const [, given = ''] = /^bearer +(.*)$/i.exec(authorization) ?? [];
  if (timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', token, 'buffer'))) return;
  throw new HttpError(401, 'invalid_admin_token', 'send the admin token as "Authorization: Bearer TOKEN"');
}

function guardedRoutes(app: FastifyInstance, { settings, service }: ProxyContext): void {
  const { inspector } = service;
  app.addHook('onRequest', async (request, reply) => {
    checkToken(settings.adminToken, request.headers.authorization);
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
  });
  // `curl -d` calls its JSON a form.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(
    '*',
    { parseAs: 'string', bodyLimit: LONGEST_BODY_BYTES },
    app.getDefaultJsonParser('error', 'error'),
  );

  app.get(
    '/report',
    async (): Promise<Overview> => ({
      ...(await inspector.report()),
      entries: service.entries.size,
      health: service.health(),
    }),
  );
  app.get('/decisions', ({ query }) => inspector.decisions(parse(decisionsQuery, query, 'INVALID_REQUEST', 'query')));
  app.get('/entries', ({ query }) => searchEntries(service, query));
  app.get('/blocked', async ({ query }): Promise<BlockedList> => {
    const { limit } = parse(blockedQuery, query, 'INVALID_REQUEST', 'query');
    const pairs = await blockedPairs(service.entries);
    return { pairs: pairs.slice(0, limit), total: pairs.length };
  });
  app.post('/unblock', async ({ body }) => ({
    unblocked: await service.journal.labels.unblock(parse(unblockBody, body, 'INVALID_REQUEST', 'body').pairId),
  }));
  app.get('/pairs', async ({ query }, reply) => {
    const { format } = parse(pairsQuery, query, 'INVALID_REQUEST', 'query');
    const { type, write } = PAIR_FORMATS[format];
    const text = write(await inspector.labelledPairs());
    return reply.type(type).header('content-disposition', `attachment; filename="pairs.${format}"`).send(text);
  });
  app.post('/feedback', ({ body }) => inspector.feedback(body));
  app.post('/invalidate', ({ body }) => invalidate(service.entries, body, settings.tenantHeader !== undefined));
  app.post('/resume', async ({ body }) => ({
    resumed: await inspector.resume(parse(resumeBody, body, 'INVALID_REQUEST', 'body').namespace),
  }));
  app.post('/explain', ({ body }) => {
    const { a, b } = parse(explainBody, body, 'INVALID_REQUEST', 'body');
    return explainPair(service, a, b, (...questions) => principalsBlocking(service.entries, ...questions));
  });
}

export function adminRoutes(app: FastifyInstance, context: ProxyContext): void {
  addAuditMetrics(context.metrics.registry, context.service.journal);
  dashboardRoutes(app);
  app.register(async (scope) => guardedRoutes(scope, context), { prefix: '/admin' });
}
