import type { Veto } from './veto.js';

export const declaredEntities: Veto = {
  reason: 'veto:entity',
  why: 'an entity of your vocabulary is in one text only',
  find: (own, _other, { entities }) => own.unmatched.find(({ key }) => entities.has(key)),
};

export const declaredOpposites: Veto = {
  reason: 'veto:polarity',
  why: 'your vocabulary lists them as opposites',
  find: (own, other, { opposites }) =>
    own.unmatched.find(({ key }) =>
      opposites.some(([a, b]) => (key === a && other.keys.has(b)) || (key === b && other.keys.has(a))),
    ),
};
