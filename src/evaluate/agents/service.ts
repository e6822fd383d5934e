import { VetocacheError } from '../../core/errors.js';
import type { Settings } from '../../core/options.js';
import { openService, type Service } from '../../service.js';

/** Hands `work` an empty cache in memory, never the user's store. */
export async function withService<Result>(
  settings: Settings,
  work: (service: Service) => Promise<Result>,
): Promise<Result> {
  const audit = { ...settings.audit, share: 0, errorBudget: undefined };
  const service = await openService({ ...settings, store: 'memory', mode: 'serve', agents: {}, audit });
  try {
    const result = await work(service);
    // A cache fails open, which here would pass for a rule that refuses everything.
    const [failing] = service.engine.health().failing;
    if (failing) throw new VetocacheError('MODEL_UNAVAILABLE', `the ${failing} failed, so the figures would be wrong`);
    return result;
  } finally {
    await service.close();
  }
}
