import { isObject } from '../core/json.js';
import type { Request } from '../core/request.js';
import { instructionExcerpt } from '../models/request-kind-features.js';
import { KindModel } from '../models/request-kind-model.js';

/** How sure a model must be of a text beside the question, which is seldom the request. */
export const SURE = 0.7;

type KindModels = Record<'request' | 'instruction', KindModel>;

let models: KindModels | undefined;

export function kindModels(): KindModels {
  models ??= { request: new KindModel('request'), instruction: new KindModel('instruction') };
  return models;
}

export function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return isObject(value) ? textsIn(value.content ?? value.text) : [];
}

/** The part of a system prompt that the model reads. */
export const systemExcerpt = ({ system }: Pick<Request, 'system'>): string =>
  instructionExcerpt(textsIn(system).join('\n'));
