import type { FastifyInstance } from 'fastify';
import type { ProxyContext } from './context.js';

export function agentRoutes(_app: FastifyInstance, _context: ProxyContext): void {}
