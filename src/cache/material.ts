// Under a system prompt that classifies, a long message is one text to work on, not a document and a question. Split,
// each ticket would have a scope of its own, and so no neighbours.
import { LRUCache } from 'lru-cache';
import type { Settings } from '../core/options.js';
import type { Request } from '../core/request.js';
import type { SplitPrompt } from '../text/question.js';
import { anyOf } from '../text/word-lists.js';
import { kindModels, SURE, systemExcerpt } from './kind-models.js';

/** Consensus reads no further. */
const LONGEST_MATERIAL = 4000;
const LABEL = new RegExp(`^[#* ]*(?:\\w+ )?${anyOf('material labels', 'question labels')}\\**:`, 'gim');

/** By the text alone, since a scope must not depend on whether the embedder answers. */
const setsTask = new LRUCache<string, boolean>({
  max: 1000,
  memoMethod: (excerpt) => kindModels().instruction.classify(excerpt, undefined, SURE) === 'verbatim',
});

/** The whole prompt, or what a label such as "Ticket:" brings in after a template. Nothing, where the usual split holds. */
export function splitAsMaterial(request: Request, settings: Settings['questionExtraction']): SplitPrompt | undefined {
  const { prompt, system, tools } = request;
  if (!settings || !system || tools?.length || prompt.length < settings.minLength) return undefined;
  if (settings.patterns.some((pattern) => prompt.search(pattern) >= 0)) return undefined;
  // A copy, since a slice would keep the whole system prompt in memory.
  if (!setsTask.memo(structuredClone(systemExcerpt(request)))) return undefined;
  const labelled = [...prompt.matchAll(LABEL)].at(-1)?.index ?? 0;
  const start = labelled < settings.minLength / 2 ? 0 : labelled;
  if (prompt.length - start > LONGEST_MATERIAL) return undefined;
  return { question: structuredClone(prompt.slice(start)), surroundings: [prompt.slice(0, start), ''] };
}
