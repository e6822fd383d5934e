import { randomUUID } from 'node:crypto';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { EFFECTS } from '../core/agent-options.js';
import { parse } from '../core/parse.js';
import { RemoteRuns } from '../policies/trajectories/remote-runs.js';
import type { TrajectoryStep } from '../policies/trajectories/step.js';
import type { Goal } from '../policies/trajectories/trajectories.js';
import { identifyCaller, principalOf } from './caller.js';
import type { ProxyContext } from './context.js';
import { readControls } from './controls.js';
import { HttpError } from './errors.js';
import { cacheHeaders } from './headers.js';

const effect = z.enum(EFFECTS, { error: `expected ${EFFECTS.join(', ')}` });
const step = z.strictObject({
  tool: z.string().min(1),
  side_effect: effect,
  args: z.unknown().default({}),
  result: z.unknown().optional(),
  resources: z.array(z.string()).optional(),
  error: z.unknown().optional(),
});
const common = {
  goal: z.string().min(1),
  context: z.unknown().optional(),
  user: z.string().min(1).optional(),
  idempotency_key: z.string().min(1).optional(),
  /** From the run's previous lookup. */
  run: z.string().optional(),
};
const storeBody = z.strictObject({
  ...common,
  steps: z.array(step),
  output: z.unknown().optional(),
  failed: z.boolean().default(false),
});
const lookupBody = z.strictObject({
  ...common,
  steps: z.array(step.extend({ side_effect: effect.default('read') })).default([]),
  replay_external_writes: z.boolean().optional(),
});

function fromWire({ tool, side_effect: effect, args, result, resources }: z.output<typeof step>): TrajectoryStep {
  return { tool, effect, args, result, resources };
}

const toWire = ({ tool, effect: side_effect, ...rest }: TrajectoryStep): object => ({ tool, side_effect, ...rest });

function goalOf(
  { settings, keyedHeaders }: ProxyContext,
  { headers }: FastifyRequest,
  body: z.output<z.ZodObject<typeof common>>,
): Goal {
  const caller = identifyCaller(keyedHeaders(headers), body.user ? { user: body.user } : {}, settings.principal, {
    ...settings,
    // Recorded results are one user's data, even where the operator shares answers.
    endUser: { ...settings.endUser, shared: false, required: false },
  });
  if ('bypass' in caller && caller.bypass === 'no_tenant')
    throw new HttpError(400, caller.bypass, `name the tenant in the header ${settings.tenantHeader}`);
  if ('bypass' in caller)
    throw new HttpError(401, caller.bypass, 'send a credential, such as Authorization: Bearer KEY');
  const named = Object.keys(caller.endUser).length > 0;
  return {
    ...readControls(headers),
    principal: caller.principal,
    goal: body.goal,
    context: body.context,
    user: named ? caller.endUser : undefined,
    endUsers: caller.endUsers,
    needsEndUser: settings.endUser.required,
    identity: caller.headers,
    idempotencyKey: body.idempotency_key ?? (headers['idempotency-key']?.toString() || undefined),
  };
}

/** Trajectories, for agents in any language. */
export function agentRoutes(app: FastifyInstance, context: ProxyContext): void {
  const { agents, tally, journal } = context.service;
  const runs = new RemoteRuns(agents.trajectories);

  app.post('/v1/store', async (request) => {
    const body = parse(storeBody, request.body, 'INVALID_REQUEST', 'trajectory');
    const { run, output } = body;
    const failed = body.failed || body.steps.some(({ error }) => error);
    const reason = await runs.store(goalOf(context, request, body), {
      run,
      steps: body.steps.map(fromWire),
      output,
      failed,
    });
    return reason ? { stored: false, reason } : { stored: true };
  });

  app.post('/v1/lookup', async (request, reply) => {
    const body = parse(lookupBody, request.body, 'INVALID_REQUEST', 'lookup');
    const goal = { ...goalOf(context, request, body), replayExternalWrites: body.replay_external_writes };
    const startedAt = performance.now();
    // These routes have no upstream to ask, so they go by what the others have heard.
    if (context.access.credentials.rejectedAnywhere(principalOf(request.headers) ?? goal.principal)) {
      const decided = { id: randomUUID(), status: 'BYPASS', reason: 'credential_rejected' } as const;
      tally.count(decided.status, decided.reason);
      reply.headers(cacheHeaders(decided));
      return { outcome: 'miss', steps: [], output: null, reason: decided.reason, executed: false, run: body.run };
    }
    const found = await runs.lookup(goal, body.steps.map(fromWire), body.run);
    const { outcome, reason, steps, output = null, run, query, hit } = found;
    const status = outcome === 'miss' ? 'MISS' : 'HIT';
    tally.count(status, reason);
    const id = randomUUID();
    // Only now is it known whether a recording that was found is also served.
    journal.decided({ id, query, startedAt, decision: status === 'HIT' && hit ? hit : { status: 'MISS', reason } });
    reply.headers(cacheHeaders({ id, status, reason }));
    return { outcome, steps: steps.map(toWire), output, reason, executed: false, run };
  });
}
