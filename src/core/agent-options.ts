/** The agents' share of the cache's options. */
export const agentOptions = {};
