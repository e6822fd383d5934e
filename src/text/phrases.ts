import { looksLikeCode, type Token, tokenise } from './tokens.js';

interface Node<Value> {
  value?: Value;
  next?: Map<string, Node<Value>>;
}

/** Finds the longest known phrase at a place in a text, whatever its letter case. */
export class Phrases<Value> {
  readonly #root: Node<Value> = {};

  add(phrase: string, value: Value): void {
    let node = this.#root;
    for (const token of tokenise(phrase, looksLikeCode(phrase))) {
      const word = token.word.toLowerCase();
      node.next ??= new Map();
      const child = node.next.get(word) ?? {};
      node.next.set(word, child);
      node = child;
    }
    node.value = value;
  }

  /** With `lemmaOf`, a phrase also matches in its inflected forms. */
  at(
    tokens: readonly Token[],
    start: number,
    lemmaOf?: (word: string) => string,
  ): { value: Value; length: number } | undefined {
    let found: { value: Value; length: number } | undefined;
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
