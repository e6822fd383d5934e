import { closedLoop } from '../../src/evaluate/load.js';
import type { Server } from './servers.js';
import { API_KEY, CHAT_PATH, type Question, requestBody } from './workload.js';

export interface Reply {
  status: string | null;
  reason: string | null;
  body: string;
  /** Which upstream call made the answer. */
  serial: number;
}

export async function ask(
  { url }: Pick<Server, 'url'>,
  question: string,
  headers: Record<string, string> = {},
): Promise<Reply> {
  const response = await fetch(url + CHAT_PATH, {
    method: 'POST',
    headers: { authorization: `Bearer ${API_KEY}`, 'content-type': 'application/json', ...headers },
    body: requestBody(question),
  });
  const body = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${body}`);
  const serial = Number.parseInt(JSON.parse(body).choices[0].message.content, 10);
  return { status: response.headers.get('x-cache'), reason: response.headers.get('x-cache-reason'), body, serial };
}

/** Asks every question once, several at a time. The replies are in the questions' order. */
export async function askAll(server: Server, questions: readonly string[], clients = 32): Promise<Reply[]> {
  const replies: Reply[] = [];
  await closedLoop({ clients, count: questions.length }, async (turn) => {
    replies[turn] = await ask(server, questions[turn] as string);
  });
  return replies;
}

/** Stores an answer to each question, and returns those whose light rewording then hits. The others are not cached. */
export async function storeAll(proxy: Server, questions: readonly Question[]): Promise<Question[]> {
  await closedLoop({ clients: 32, count: questions.length }, (turn) =>
    ask(proxy, (questions[turn] as Question).stored, { 'cache-control': 'no-cache' }),
  );
  const replies = await askAll(
    proxy,
    questions.map(({ reworded }) => reworded),
  );
  return questions.filter((_, at) => replies[at]?.reason === 'semantic');
}

export type Metrics = (series: string) => number;

async function scrape({ url }: Server): Promise<Metrics> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
  return (series) => Number(lines.find((line) => line.startsWith(`vetocache_${series} `))?.split(' ')[1] ?? 0);
}

/** Runs `work`, and gives with its result how much each series of `/metrics` grew meanwhile. */
export async function withGrowth<Result>(server: Server, work: () => Promise<Result>): Promise<[Result, Metrics]> {
  const before = await scrape(server);
  const result = await work();
  const after = await scrape(server);
  return [result, (series) => after(series) - before(series)];
}
