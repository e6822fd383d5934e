// The suites of all that leans on the catalog, which name no store, run once more with the index in Postgres.
import { beforeAll, describe } from 'vitest';
import { defaultStore } from '../support/indexes.js';
import { onEach, pgvector } from '../support/servers.js';

const SUITES = {
  feedback: () => import('../../audit/feedback.test.js'),
  consensus: () => import('../../policies/consensus/consensus.test.js'),
  decisions: () => import('../../policies/decisions.test.js'),
  trajectories: () => import('../../policies/trajectories.test.js'),
  admin: () => import('../../proxy/admin/routes.test.js'),
  flow: () => import('../../proxy/flow.test.js'),
  greetings: () => import('../../shapes/greetings.test.js'),
  items: () => import('../../shapes/item-references.test.js'),
  parts: () => import('../../shapes/text-parts.test.js'),
};

onEach([pgvector], (server) => {
  beforeAll(async () => {
    const database = await server().fresh();
    await server().query('CREATE EXTENSION vector', database);
    let schemas = 0;
    // Hundreds of databases would take minutes to delete.
    defaultStore.fresh = async () => {
      const schema = `store${schemas++}`;
      await server().query(`CREATE SCHEMA ${schema}`, database);
      return `${database}?options=${encodeURIComponent(`-c search_path=${schema},public`)}`;
    };
  });
  for (const [name, load] of Object.entries(SUITES)) describe(name, async () => void (await load()));
});
