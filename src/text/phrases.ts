import { looksLikeCode, type Token, tokenise } from './tokens.js';

interface Node<Value> {
  value?: Value;
  next?: Map<string, Node<Value>>;
}

function treeOf<Value>(entries: Iterable<readonly [string, Value]>): Node<Value> {
  const root: Node<Value> = {};
  for (const [phrase, value] of entries) {
    let node = root;
    for (const token of tokenise(phrase, looksLikeCode(phrase))) {
      const word = token.word.toLowerCase();
      node.next ??= new Map();
      const child = node.next.get(word) ?? {};
      node.next.set(word, child);
      node = child;
    }
    node.value = value;
  }
  return root;
}

/** Finds the longest known phrase at a place in a text, whatever its letter case. */
export class Phrases<Value> {
  readonly #entries: () => Iterable<readonly [string, Value]>;
  #root: Node<Value> | undefined;

  /** `entries` is called when the first phrase is sought, so that importing a list costs nothing. */
  constructor(entries: () => Iterable<readonly [string, Value]>) {
    this.#entries = entries;
  }

  /** With `lemmaOf`, a phrase also matches in its inflected forms. */
  at(
    tokens: readonly Token[],
    start: number,
    lemmaOf?: (word: string) => string,
  ): { value: Value; length: number } | undefined {
    let found: { value: Value; length: number } | undefined;
    this.#root ??= treeOf(this.#entries());
    let node: Node<Value> | undefined = this.#root;
    for (let at = start; node?.next; at++) {
      const token = tokens[at];
      if (!token || (at > start && token.pause)) break;
      const word = token.kind === 'literal' ? token.word.toLowerCase() : token.word;
      node = node.next.get(word) ?? (lemmaOf && node.next.get(lemmaOf(word)));
      if (node?.value !== undefined) found = { value: node.value, length: at + 1 - start };
    }
    return found;
  }
}
