import type { FastifyInstance } from 'fastify';
import type { ProxyContext } from '../context.js';

export function adminRoutes(_app: FastifyInstance, _context: ProxyContext): void {}
