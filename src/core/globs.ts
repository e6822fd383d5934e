/** Matches a whole name against any of the patterns, in which `*` stands for any text. */
export function matcherOf(globs: readonly string[]): RegExp {
  const sources = globs.map((glob) => glob.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*'));
  return new RegExp(`^(?:${sources.join('|')})$`, 's');
}
