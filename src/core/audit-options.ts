/** The audit's share of the cache's options. */
export const auditOptions = {};
