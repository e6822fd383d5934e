import { VetocacheError } from '../../core/errors.js';
import type { Settings } from '../../core/options.js';
import { openService, type Service } from '../../service.js';
import { forMeasuring } from '../lab.js';

/** Hands `work` an empty cache in memory, never the user's store. */
export async function withService<Result>(
  settings: Settings,
  work: (service: Service) => Promise<Result>,
): Promise<Result> {
  const service = await openService(forMeasuring({ ...settings, agents: {} }));
  try {
    const result = await work(service);
    // A cache fails open, which here would pass for a rule that refuses everything.
    const [failing] = service.health().failing;
    if (failing) throw new VetocacheError('MODEL_UNAVAILABLE', `the ${failing} failed, so the figures would be wrong`);
    return result;
  } finally {
    await service.close();
  }
}
