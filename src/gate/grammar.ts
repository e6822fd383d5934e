export const wordSet = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

/** Verbs and adverbs that negate what follows them. */
export const NEGATING = wordSet(`
  avoid prevent stop skip exclude omit ignore refuse fail forbid prohibit ban block deny cancel quit undo lack cease
  unable hardly barely rarely seldom`);

/** Words that make the order of a list matter. */
export const SEQUENCING = wordSet(`
  then respectively order sequence former latter ratio divide subtract concatenate sort priority 1th`);

/** Questions about a term, where a near synonym is another term. */
export const DEFINING = wordSet('mean meaning define definition difference differ versus term');
