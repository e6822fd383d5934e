import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { cacheAt, countingEmbedder, question, reworded } from '../stores/support/entries.js';
import { eventually } from '../stores/support/programs.js';
import { temporaryFolder } from '../support/proxy.js';

it('waits out an outage of the embedder that no request has met, and gives up no entry', async () => {
  const path = join(temporaryFolder(), 'cache.db');
  const before = await cacheAt(path);
  await before.set(question(7), 'seventeen');
  await before.close();

  const { embedder } = countingEmbedder();
  const embed = vi.fn<typeof embedder.embed>(() => {
    throw new Error('down');
  });
  const cache = await cacheAt(path, { embedder: { ...embedder, embed } });
  await eventually(() => expect(embed.mock.calls.length).toBeGreaterThan(3));
  embed.mockImplementation(embedder.embed);
  await eventually(async () => expect(await cache.lookup(reworded(7))).toMatchObject({ reason: 'semantic' }));
});
