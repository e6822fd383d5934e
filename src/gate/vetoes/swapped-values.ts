import { findTraded, type Veto } from './veto.js';

/** Numbers, units and identifiers may move, but not into each other's place: "2 pills every 4 hours", "USD to EUR". */
export const swappedValues: Veto = {
  reason: 'veto:order',
  why: 'two values have changed places',
  find: (own, other) =>
    findTraded(
      own,
      other,
      ({ role, text }) => role === 'number' || role === 'unit' || (role === 'literal' && /\w/.test(text)),
    ),
};
