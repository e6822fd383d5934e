import { printable } from './format.js';

/** HTML or SVG in which every interpolated text has been escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Part = string | number | Markup | readonly Markup[];

function sourceOf(part: Part): string {
  if (typeof part === 'string') return printable(part).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  if (typeof part === 'number') return String(Math.round(part * 10) / 10);
  return part instanceof Markup ? part.source : part.map(sourceOf).join('');
}

export function markup(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...parts.map(sourceOf)));
}
