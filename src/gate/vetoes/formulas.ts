import type { Span, Term } from '../../text/term.js';
import type { Side, Veto } from './veto.js';

const isOperator = (term: Term | undefined): boolean =>
  term?.role === 'literal' && /^(?!->)[-+*/%=<>!&|^~×÷]+$/.test(term.text);

/** Each run of operators and their operands, and each run of three or more numbers and identifiers. */
function formulasIn({ terms, text }: Side): (Span & { key: string })[] {
  const runs: Term[][] = [];
  for (const [at, term] of terms.entries()) {
    const isValue = term.role === 'number' || term.role === 'literal';
    if (!isValue && !isOperator(terms[at - 1]) && !isOperator(terms[at + 1])) continue;
    const run = runs.at(-1);
    if (run?.at(-1)?.index === at - 1 && !term.filler && !/[.?!:]/.test(term.pause)) run.push(term);
    else runs.push([term]);
  }
  const isFormula = (run: Term[]): boolean =>
    run.length > 2 && !run.some((term, at) => isOperator(term) && (at === 0 || at === run.length - 1));
  return runs.filter(isFormula).map((run) => {
    const [start, end] = [(run[0] as Term).start, (run.at(-1) as Term).end];
    const key = run.map((term) => (term.role === 'number' ? term.key : term.text)).join(' ');
    return { start, end, text: text.slice(start, end), key };
  });
}

/** Where both texts hold formulas or lists of values, their order and their repeats count too: "1 + 2 * 3", "4, 4, 7". */
export const formulas: Veto = {
  reason: 'veto:identifier',
  why: 'a formula or a list of values differs',
  find(own, other) {
    const theirs = new Set(formulasIn(other).map(({ key }) => key));
    return theirs.size > 0 ? formulasIn(own).find(({ key }) => !theirs.has(key)) : undefined;
  },
};
