import { afterEach, expect, it, vi } from 'vitest';
import { serviceOf } from '../../../src/library/service-of.js';
import { PostgresStore } from '../../../src/stores/postgres-store.js';
import { askUnsure, testCache } from '../../audit/support.js';
import { onEach, pgvector } from '../support/servers.js';

afterEach(() => vi.restoreAllMocks());

onEach([pgvector], (server) => {
  it('forgets an erased user on a replica that fell behind the change log', async () => {
    const store = await server().fresh();
    const behind = await testCache({ store, mode: 'shadow', storeTimeoutMs: 20_000 });
    const { entries } = serviceOf.get(behind.cache);
    await askUnsure(behind, 'password', { user: 'ann' });
    const kept = await askUnsure(behind, 'watch', { user: 'bob' });
    await expect.poll(() => entries.count({ namespace: 'vetocache:reviews' }), { timeout: 30_000 }).toBe(2);

    const other = await testCache({ store, storeTimeoutMs: 20_000 });
    const unheard = vi.spyOn(PostgresStore.prototype, 'announce').mockResolvedValue();
    await other.cache.invalidate({ user: 'ann' });
    unheard.mockRestore();
    await other.cache.close();
    await server().query('DELETE FROM vetocache_changes', store);
    await entries.beginWrite();

    expect(JSON.stringify(await behind.cache.decisions())).not.toContain('password');
    expect(await behind.cache.decisions({ show: 'unsure' })).toMatchObject([{ id: kept.id }]);
  });
});
