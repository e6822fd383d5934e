import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { packagePath } from '../../src/core/package-path.js';
import { normalForm } from '../../src/gate/normal-form.js';
import { doubting, outcome, rowsOf, table } from './support.js';

const merges = (a, b) => normalForm(a) !== '' && normalForm(a) === normalForm(b);

it.each(
  table(`
    How do I export a chart? | Hello, how do I export a chart? Thanks!
    Cancel my order | Please cancel my order.
    Cancel my order | cancel my order please
    What is a tariff? | whats a tariff
    I do not know my PIN | I don’t know my PIN
    What is a type alias? | what is a type alias
    Polish the car | polish the car
    Wie lösche ich mein Konto? | wie lösche ich mein Konto
    怎么开启自动续费 | 请问怎么开启自动续费？`),
)('merges "%s" and "%s"', (a, b) => expect(merges(a, b)).toBe(true));

it.each(
  table(`
    Polish remover | polish remover
    Co poisoning | CO poisoning
    What is 5! | What is 5
    cd .. | cd
    Hello world in Rust | world in Rust
    Translate: hi, how are you | Translate: how are you
    Translate thank you, please | Translate thank you
    Is "don't" formal? | Is "do not" formal?
    Who's called? | Who is called?
    Which guests are hard to please | Which guests are hard to
    The order was cancelled? | The order was cancelled.
    Hello, how are you in French? | How are you in French?
    Please forgive me lyrics | forgive me lyrics
    Sort these: zebra, apple, please | Sort these: zebra, apple
    In Ruby, when should I use save! | In Ruby, when should I use save
    Explain the macro vec! | Explain the macro vec
    Explain the Kotlin type String? | Explain the Kotlin type String
    Why does it fail?\\nparent(tom, bob). | Why does it fail?\\nparent(tom, bob)
    When do I use it's | When do I use it is
    Should I write can't or cannot | Should I write cannot or cannot
    Let's eat, grandma | Let's eat grandma
    Mary\\nJane | Mary Jane`),
)('keeps "%s" and "%s" apart', (a, b) => expect(merges(a, b)).toBe(false));

it('serves nothing for a text of which nothing is left', async () => {
  expect(await outcome(doubting(), 'Hello!', 'Thanks!')).toBe('veto:unexplained');
});

const nearMisses = [
  ...['near-misses', 'reworded', 'domains'].flatMap((name) => rowsOf('data', 'pairs', `${name}.jsonl`)),
  ...readdirSync(packagePath('training', 'verifier'), { recursive: true })
    .filter((name) => name.endsWith('.jsonl'))
    .flatMap((name) => rowsOf('training', 'verifier', name)),
].filter(({ label }) => label === 'distinct');

it('merges no labelled near miss', () => {
  expect(nearMisses.length).toBeGreaterThan(10_000);
  expect(nearMisses.filter(({ a, b }) => merges(a, b))).toEqual([]);
});

it('merges none of them under any courtesies', () => {
  const opening = fc.constantFrom('', 'Hi, ', 'hello ', 'Please ', 'Good morning! ', 'Hey there, please ');
  const closing = fc.constantFrom('', ' Thanks!', ', please', ' please', ' Thank you in advance.', ' ');
  const dressing = fc.tuple(opening, closing).map(
    ([before, after]) =>
      (text) =>
        before + text + after,
  );
  const property = fc.property(fc.nat(nearMisses.length - 1), dressing, dressing, (at, first, second) => {
    const pair = [first(nearMisses[at].a), second(nearMisses[at].b)];
    expect(merges(...pair), pair.join(' | ')).toBe(false);
  });
  fc.assert(property, { seed: 13, numRuns: 20_000 });
});
