import type { Profile } from '../core/gate-options.js';
import type { Settings } from '../core/options.js';
import type { Difference } from '../gate/verdict.js';
import { explainPair, type PairExplanation } from '../library/explain.js';
import { similarityFloor } from '../models/open-embedder.js';
import { openService } from '../service.js';
import { type Block, bars, heading, note, type Report, table } from './report/model.js';

export interface Explained extends PairExplanation {
  profile: Profile;
  minSimilarity: number;
}

export async function explain(settings: Settings, stored: string, asked: string): Promise<Explained> {
  const service = await openService({ ...settings, store: 'memory', index: 'memory' });
  try {
    const explanation = await explainPair(service, stored, asked);
    return {
      ...explanation,
      profile: settings.profile,
      minSimilarity: similarityFloor(service.embeddings.model.id, settings),
    };
  } finally {
    await service.close();
  }
}

function differenceBlocks(differences: readonly Difference[]): Block[] {
  if (differences.length === 0) return [];
  const rows = differences.map(({ a, b, harmless, why }) => [
    a?.text ?? '',
    b?.text ?? '',
    harmless ? 'yes' : 'no',
    why,
  ]);
  return [heading('Differences'), table(['A', 'B', 'Harmless', 'Why'], rows, 40)];
}

export function explanationReport(explained: Explained): Report {
  const { serve, reason, similarity, minSimilarity, profile, questions, differences, confidence } = explained;
  return {
    title: `${serve ? 'HIT' : 'MISS'}: ${reason}`,
    blocks: [
      note(explained.summary),
      table(['Question A (cached)', 'Question B (asked)'], [questions]),
      ...(explained.surroundings ? [table(['Around A', 'Around B'], [explained.surroundings])] : []),
      table(
        ['Similarity', 'Floor', 'Profile', 'Verifier'],
        [[similarity.toFixed(3), minSimilarity.toFixed(3), profile, confidence]],
      ),
      bars({
        title: 'Similarity against the floor for candidates',
        axis: { label: 'Cosine' },
        categories: ['similarity', 'floor'],
        series: [{ name: profile, values: [Math.max(0, similarity), Math.max(0, minSimilarity)] }],
      }),
      ...differenceBlocks(differences),
    ],
  };
}
