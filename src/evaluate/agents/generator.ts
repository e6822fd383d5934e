import { readFile } from 'node:fs/promises';
import { packagePath } from '../../core/package-path.js';
import type { ToolUse } from '../../library/decisions.js';
import { Random } from '../random.js';
import { COMPANIES, PERIODS } from './market.js';

const ROUNDS = 5;
const ROUND_LENGTH = 200;

/** How often each comes up. The first round has nothing to repeat, so it is novel requests and noise. */
const CATEGORIES = { repeat: 4, paraphrase: 7, 'near miss': 4, novel: 3, noise: 2 };
const COLD_CATEGORIES = { novel: 9, noise: 1 };
const KINDS = {
  price: 6,
  history: 3,
  sentiment: 2,
  earnings: 2,
  risk: 2,
  portfolio: 1,
  market: 1,
  buy: 1,
  sell: 1,
  compare: 1,
  research: 1,
  exposure: 1,
};

type Kind = keyof typeof KINDS | 'unserved' | 'noise';
type Ticker = keyof typeof COMPANIES;

/** The tasks whose wordings lie closest to each task's. */
const CONFUSABLE: Partial<Record<Kind, Kind[]>> = {
  price: ['unserved', 'unserved', 'compare', 'history', 'research', 'buy'],
  history: ['price', 'unserved'],
  sentiment: ['research', 'risk', 'unserved'],
  earnings: ['unserved', 'price'],
  risk: ['exposure', 'sentiment'],
  portfolio: ['exposure', 'buy'],
  market: ['noise'],
  buy: ['sell'],
  sell: ['buy'],
};
const OPENINGS = ['', '', '', '', '', 'Hi, ', 'Hey, ', 'Quick question: ', 'OK, '];
const CLOSINGS = ['', '', '', '', '', ' please', ' thanks'];
const COUNTS = [5, 10, 20, 50, 100];

interface Task {
  kind: Kind;
  ticker: Ticker;
  other: Ticker;
  period: keyof typeof PERIODS;
  count: number;
}

/** A request, and the calls that serve it, turn by turn. */
export interface Script {
  prompt: string;
  category: string;
  round: number;
  plan: ToolUse[][];
  /** Equal for two requests with the same final answer. */
  meaning: string;
}

function planOf({ kind, ticker, other, period, count }: Task): ToolUse[][] {
  const about = (tool: string, args: object = {}): ToolUse => ({ tool, args: { ticker, ...args } });
  const portfolio = { tool: 'get_portfolio', args: {} };
  return {
    price: [[about('get_stock_price')]],
    history: [[about('get_stock_history', { period })]],
    sentiment: [[about('analyze_sentiment')]],
    earnings: [[about('get_earnings')]],
    risk: [[about('calculate_risk')]],
    portfolio: [[portfolio]],
    market: [[{ tool: 'get_market_summary', args: {} }]],
    buy: [[about('execute_trade', { side: 'buy', quantity: count })]],
    sell: [[about('execute_trade', { side: 'sell', quantity: count })]],
    compare: [[about('get_stock_price'), about('get_stock_price', { ticker: other })]],
    research: [[about('get_stock_price')], [about('analyze_sentiment')]],
    exposure: [[portfolio], [about('calculate_risk')]],
    unserved: [],
    noise: [],
  }[kind];
}

async function loadWordings(): Promise<Record<Kind, string[]>> {
  const text = await readFile(packagePath('data', 'agents', 'wordings.txt'), 'utf8');
  const sections = text
    .split(/^\[/m)
    .slice(1)
    .map((section) => section.match(/^[^#\r\n].*/gm) ?? []);
  return Object.fromEntries(sections.map(([name = '', ...lines]) => [name.slice(0, -1), lines])) as Record<
    Kind,
    string[]
  >;
}

interface Worded {
  task: Task;
  /** A wording with its alternatives chosen, and its blanks still open. */
  frame: string;
  prompt: string;
}

class Generator {
  readonly #random: Random;
  readonly #wordings: Record<Kind, string[]>;
  readonly #popularTicker: () => Ticker;

  constructor(seed: number, wordings: Record<Kind, string[]>) {
    this.#random = new Random(seed);
    this.#wordings = wordings;
    this.#popularTicker = this.#random.zipf(Object.keys(COMPANIES) as Ticker[]);
  }

  weighted<Name extends string>(weights: Record<Name, number>): Name {
    const entries = Object.entries(weights) as [Name, number][];
    return this.#random.pick(entries.flatMap(([name, weight]) => Array<Name>(weight).fill(name)));
  }

  next(category: string, earlier: readonly Worded[]): Worded {
    if (category === 'noise') return this.#worded(this.#task('noise'));
    if (category === 'novel') return this.#worded(this.#task(this.weighted(KINDS)));
    const source = this.#random.pick(earlier);
    if (category === 'repeat') return source;
    return category === 'paraphrase' ? this.#worded(source.task) : this.#nearMiss(source);
  }

  /** The same words with one value changed, or the same values in the nearest wording of another task. */
  #nearMiss({ task, frame }: Worded): Worded {
    const blanks = { TICKER: 'ticker', OTHER: 'other', PERIOD: 'period', COUNT: 'count' } as const;
    const fields = Object.entries(blanks).flatMap(([blank, field]) => (frame.includes(blank) ? field : []));
    const kinds = CONFUSABLE[task.kind];
    if (kinds && (fields.length === 0 || this.#random.chance(0.5))) {
      const words = new Set(frame.toLowerCase().split(/\W+/));
      const distance = (text: string): number =>
        text
          .toLowerCase()
          .split(/\W+/)
          .filter((word) => !words.has(word)).length;
      const changed = { ...task, kind: this.#random.pick(kinds) };
      const [nearest] = Array.from({ length: 4 }, () => this.#frame(changed.kind)).sort(
        (a, b) => distance(a) - distance(b),
      );
      return this.#worded(changed, nearest);
    }
    const field = this.#random.pick(fields);
    for (;;) {
      const changed = { ...task, [field]: this.#task(task.kind)[field] };
      if (changed[field] !== task[field] && changed.ticker !== changed.other) return this.#worded(changed, frame);
    }
  }

  #task(kind: Kind): Task {
    const ticker = this.#popularTicker();
    const other = this.#random.pick((Object.keys(COMPANIES) as Ticker[]).filter((name) => name !== ticker));
    const period = this.#random.pick(Object.keys(PERIODS) as Task['period'][]);
    return { kind, ticker, other, period, count: this.#random.pick(COUNTS) };
  }

  #frame(kind: Kind): string {
    return this.#random
      .pick(this.#wordings[kind])
      .replace(/\{(.*?)\}/g, (_, choices) => this.#random.pick(choices.split('|')));
  }

  #worded(task: Task, frame = this.#frame(task.kind)): Worded {
    const random = this.#random;
    const byName = random.chance(0.25);
    const spell = (ticker: Ticker): string => (byName ? COMPANIES[ticker] : ticker);
    const filled = frame
      .replace('TICKER', spell(task.ticker))
      .replace('OTHER', spell(task.other))
      .replace('PERIOD', random.pick(PERIODS[task.period]))
      .replace('COUNT', String(task.count));
    const opening = random.pick(OPENINGS);
    const opened = opening
      ? opening +
        filled.replace(/^[A-HJ-Z](?=[a-z])/, (first) => (frame.startsWith('TICKER') ? first : first.toLowerCase()))
      : filled;
    const closing = random.pick(CLOSINGS);
    const polite = closing ? opened.replace(/\??$/, `,${closing}$&`) : opened;
    return { task, frame, prompt: random.chance(0.15) ? polite.toLowerCase().replace(/\?$/, '') : polite };
  }
}

export async function generateScripts(seed: number, roundLength = ROUND_LENGTH): Promise<Script[]> {
  const generator = new Generator(seed, await loadWordings());
  const sources: Worded[] = [];
  return Array.from({ length: ROUNDS * roundLength }, (_, at) => {
    const round = 1 + Math.floor(at / roundLength);
    const category = round === 1 ? generator.weighted(COLD_CATEGORIES) : generator.weighted(CATEGORIES);
    const worded = generator.next(category, sources);
    const { task, frame, prompt } = worded;
    const plan = planOf(task);
    if (plan.length > 0) sources.push(worded);
    const subject = [
      frame.replace("'s ", ' is '),
      frame.includes('TICKER') && task.ticker,
      frame.includes('COUNT') && task.count,
    ];
    return { prompt, category, round, plan, meaning: JSON.stringify(plan.length > 0 ? plan : subject) };
  });
}
