import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Generous, since no test measures time and some compile C or fetch a model.
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
