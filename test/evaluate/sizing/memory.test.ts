import { describe, expect, it } from 'vitest';
import { indexBytes, planMemory } from '../../../src/evaluate/sizing/memory.js';

const FREE = 4e9;
const footprint = (entries, wholeLookup = false) => ({ entries, dimensions: 1536, threads: 2, wholeLookup });

describe('planMemory', () => {
  it.each([false, true])('refuses what does not fit, and names a size that does (whole lookup: %s)', (wholeLookup) => {
    let message = '';
    try {
      planMemory(footprint(1e6, wholeLookup), FREE);
    } catch (error) {
      message = error.message;
    }
    const [, most] = /1,000,000 entries .* needs about [\d.]+ GB .* 4 GB is free; --entries (\d+) /.exec(message);
    expect(planMemory(footprint(+most, wholeLookup), FREE).testable).toBeGreaterThanOrEqual(+most);
    expect(() => planMemory(footprint(most * 1.1, wholeLookup), FREE)).toThrow('is the most that fits');
  });

  it('leaves room beside the largest index', () => {
    const share = indexBytes(planMemory(footprint(1), FREE).fits, 1536) / FREE;
    expect(share).toBeGreaterThan(0.7);
    expect(share).toBeLessThan(0.8);
  });
});
