/** An agent over a small database. It follows the plan given with each goal. */
export function agentOn(cache, { world = { records: {}, locked: false }, narrow = false, ...definition } = {}) {
  const executed = [];
  const tool = (name, effect, run) => ({
    effect,
    resources: narrow ? ({ id }) => [`record:${id}`] : undefined,
    run(args) {
      executed.push(name);
      return run(args);
    },
  });
  const write = ({ id, value }) => {
    if (world.locked) throw new Error('locked');
    world.records[id] = value;
    return { ok: true };
  };
  const plans = new Map();
  const run = cache.wrapAgent({
    name: 'clerk',
    tools: {
      read: tool('read', 'read', ({ id }) => world.records[id] ?? null),
      save: tool('save', 'replay_safe_write', write),
      trySave: tool('trySave', 'replay_safe_write', (args) => (world.locked ? { error: 'locked' } : write(args))),
      send: tool('send', 'external_write', write),
    },
    run: (goal, tools) => plans.get(goal)(tools),
    ...definition,
  });
  const ask = (goal, plan, more = {}) => {
    plans.set(goal, plan);
    return run({ principal: 'acme', goal, ...more });
  };
  return { ask, executed, world };
}

export const reading = (id) => (tools) => tools.read({ id });
export const writing = (name, id, value) => (tools) => tools[name]({ id, value });
export const LOOK = 'Look up user 4471';
