/** Adds two values of one shape, number by number. What only one of them has is kept. */
export function addUp<Value>(a: Value, b: Value): Value {
  if (!a || !b) return a || (b ?? a);
  if (typeof a === 'number') return (a + (b as number)) as Value;
  if (Array.isArray(a)) return a.map((member, at) => addUp(member, (b as unknown[])[at])) as Value;
  const keys = Object.keys({ ...a, ...b }) as (keyof Value)[];
  return Object.fromEntries(keys.map((key) => [key, addUp(a[key], b[key])])) as Value;
}
