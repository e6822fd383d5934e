// Whole runs are recorded and replayed, until a write voids them. It needs no model and no key.
import { createCache } from 'vetocache';

const plans = new Map([[4471, 'free']]);
const cache = await createCache();

const support = cache.wrapAgent({
  name: 'support',
  tools: {
    getPlan: {
      effect: 'read',
      resources: ({ id }: { id: number }) => [`user:${id}`],
      run: ({ id }: { id: number }) => plans.get(id) ?? 'none',
    },
    upgrade: {
      effect: 'external_write',
      resources: ({ id }: { id: number }) => [`user:${id}`],
      run: ({ id }: { id: number }) => void plans.set(id, 'pro'),
    },
  },
  // Your model's loop goes here.
  async run(goal, tools): Promise<string> {
    const id = Number(/\d+/.exec(goal));
    if (goal.startsWith('Upgrade')) await tools.upgrade({ id });
    return `user ${id}: ${await tools.getPlan({ id })}`;
  },
});

for (const goal of [
  'Show the plan of user 4471',
  'Please show the plan of user 4471.',
  'Show the plan of user 4417',
  'Upgrade user 4471',
  'Show the plan of user 4471',
]) {
  const { outcome, reason, output } = await support({ principal: 'acme', goal });
  console.log(`${goal} [${outcome} ${reason}] ${output}`);
}
await cache.close();
