import { Tokenizer } from '@huggingface/tokenizers';
import { z } from 'zod';
import { openTransformer } from './transformer.js';
import { encodePair } from './verifier-input.js';

/** The window is in tokens, and the thresholds are logits. */
const calibration = z.object({ window: z.int().positive(), strict: z.number(), balanced: z.number() });

export interface VerifierModel {
  calibration: z.output<typeof calibration>;
  /**
   * The lesser logit of the two orders, or the first order's if that is already under `threshold`. Nothing, if the
   * model cannot read all of the pair.
   */
  logitOf(a: string, b: string, threshold: number): Promise<number | undefined>;
}

/** `read` gives the files of data/verifier by name. */
export async function openVerifierModel(read: (name: string) => Buffer, threads: number): Promise<VerifierModel> {
  const settings = calibration.parse(JSON.parse(read('calibration.json').toString()));
  const tokenizer = new Tokenizer(JSON.parse(read('tokenizer.json').toString()), {});
  const model = await openTransformer(read('model.onnx'), threads);
  return {
    calibration: settings,
    async logitOf(a, b, threshold) {
      // A fixed order gives a pair one score, whichever text was stored.
      const rows = a < b ? encodePair(tokenizer, a, b, settings.window) : encodePair(tokenizer, b, a, settings.window);
      if (!rows) return undefined;
      let logit = Number.POSITIVE_INFINITY;
      for (const row of rows) {
        // Activations are quantised over a whole batch, so a row that shared one would depend on its neighbours.
        if (logit >= threshold) logit = Math.min(logit, (await model.run([row])).data[0] as number);
      }
      return logit;
    },
  };
}
