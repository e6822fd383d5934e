import { normalForm } from '../normal-form.js';
import type { Veto } from './veto.js';

/** "The order was cancelled?" asks, and "The order was cancelled." tells. */
export const questionMark: Veto = {
  reason: 'veto:qualifier',
  why: 'one text asks what the other states',
  find({ text }, other) {
    const end = text.trimEnd().length;
    if (text[end - 1] !== '?' || !/[.!]$/.test(other.text.trimEnd())) return undefined;
    return normalForm(text) === `${normalForm(other.text)}?` ? { start: end - 1, end, text: '?' } : undefined;
  },
};
