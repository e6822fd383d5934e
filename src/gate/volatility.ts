/** A pattern for any one of some comma-separated alternatives. */
const any = (words: string): string => `(?:${words.trim().replace(/,\s+/g, '|')})`;
const anyOf = (...sources: string[]): RegExp => new RegExp(`\\b(?:${sources.map(any).join('|')})\\b`);
const upTo = (words: number): string => `(?:\\S+ ){0,${words}}`;

/** Only the ends of a long text are read: that is where its question stands. */
const EDGE = 400;
const OPENS = '(?<=^|[,:] )';

/** Questions about method, meaning, cause or history, and orders to produce a text: none reports a present state. */
const TIMELESS = anyOf(
  'how (?:do|can|should|would|could) (?:i|we|you|one), how to, steps (?:to|for), way to, where (?:do|can) i (?:find|see)',
  'differences? between, why (?:do|does|is \\w+ing), what causes, what makes, what happens (?:if|when|to), what (?:should|do) i do',
  `how (?:does|do) ${upTo(8)}work, how (?:is|are) ${upTo(8)}(?:calculated|measured|made|formed|determined)`,
  `what (?:does|do) ${upTo(8)}(?:mean|return|do|stand for), what (?:is|are) an?, ^explain, meaning of, definition of, define`,
  'plot of, history of, recipe, lyrics, who (?:wrote|sang|directed|invented), (?:which|what) (?:\\w+ )?(?:function|method|command)',
  'translate, proofread, rewrite, rephrase, (?:write|draft|compose) (?:me )?an?, regex, formula, ^if (?:i|you|we) have \\d+',
  `(?:in|on|of|during) ${upTo(3)}(?:1\\d{3}|20[01]\\d|202[0-4]), on average, typical(?:ly)?, usually, ever, how long ago`,
);

/** Words that point at the moment of asking. */
const DEICTIC = `
  (?<!for |buy |from )now(?![,(]), today, tonight, tomorrow, yesterday, currently, at the moment, at present, so far, these days,
  (?:this|next|last|past|coming) (?:\\d+ |few )?(?:morning|afternoon|evening|night|week|weekend|month|quarter|year|season|hour|minute)s?,
  (?:this|next|last) \\w+day, latest, newest, most recent, recently, upcoming, trending, ago, as of,
  (?<!(?:alternating|direct|electric|electrical|ocean|much|a) )current (?!account|ratio|assets|liabilit|director|through|flow|in |is |of )\\w+`;
const ELSEWHERE = new RegExp(
  '\\b(?:heute|jetzt|aktuelle?|wetter|hoy|ahora|aujourd.hui|maintenant|météo|oggi|adesso|hoje|agora|vandaag)\\b|' +
    '今天|现在|明天|天气|今日|現在|明日|天気|сегодня|сейчас|завтра|погода|오늘|지금|날씨',
);

/** States that a thing passes in and out of. */
const STATE = any(`
  open, closed, up, down, online, offline, available, on time, delayed, late, cancell?ed, busy, (?<!gluten |sugar |dairy )free, full,
  ready, done, finished, (?<=(?:api|server|cluster|service|database|node|system) )healthy, live, deployed, pending, active, green,
  on call, on duty, logged in, shipped, delivered, approved, due, locked, booked, congested, reachable, overdue, on sale,
  crowded, unreachable, unavailable, out of \\w+, occupied, empty, sold, paid, resolved, fixed, back,
  in the office, over budget, running, working, passing, failing, winning, leading, playing, raining, snowing, waiting`);
/** What is kept for a person, and changes as they act. */
const RECORD = any(`
  balance, orders?, package, parcel, delivery, shipment, refund, payment, transfer, tickets?, claim, application, driver, ride,
  flight, usage, quota, points, credits, bill, inbox, messages, e?mails, notifications, calendar, schedule, agenda, appointments?,
  meetings?, reminders, alarms, tasks, transactions, portfolio, cart, basket, total, spend, position, rank, score, level, requests, results, account`);
/** What is read off a gauge or a market. */
const GAUGE = any(`
  latency, lag, load, usage, utili[sz]ation, uptime, throughput, error rate, snow depth, temperature (?:in|outside), humidity in,
  wind speed, (?:water|river|sea|battery|fuel) level, wait, progress, jackpot, tide, eta`);
const TRADED = any('bitcoin, btc, ethereum, eth, gold, silver, oil, crude, gas, petrol, stock, shares?');
const CURRENCY = any('dollars?, euros?, yen, pesos?, rupees?, francs?, usd, eur, gbp, jpy');

const LIVE = anyOf(
  DEICTIC,
  // The weather, the roads, the news and the clock
  'the weather, weather (?:in|for|at|like|forecast), forecast for, air quality, pollen count, uv index, (?:storm|flood) warnings?',
  '(?:will|is) it (?:going to )?(?:be )?(?:rain|snow|sunny|cold|hot|warm|windy)\\w*, how (?:hot|cold|warm|windy) is it',
  '(?:the|any|how is) traffic, traffic (?:on|like|to), (?:the|any) news, headlines, news (?:on|about|from), breaking news',
  'what is (?:happening|going on|playing), the score(?! needed| required| for an? ), top of the (?:charts|table|league), standings, leaderboard',
  'what (?:time|day|date|year) is it, what is the (?:time|date)(?= in|\\W*$), how (?:many \\w+|long) (?:until|till|since)',
  // Markets
  `${TRADED} (?:worth|prices?|at|doing|going for|cost), (?:price of|how much is) (?:an? |one |\\w+ (?=stock))?${TRADED}`,
  `(?:exchange|funds|mortgage|${CURRENCY}) rates?, market cap, trading at, how much is \\S+ ${CURRENCY} in`,
  // Gauges, stocks and queues
  `what is the ${upTo(2)}${GAUGE}(?! balanc| factor), (?:cpu|memory|disk|ram) ${GAUGE} (?:on|of|for), free (?:disk )?space on`,
  'how (?:busy|full|crowded|backed up) (?:is|are), how long is the (?:wait|line|queue), wait(?:ing)? time, backlog, outages?',
  'in stock, sold out, status of, (?:order|flight|delivery|build|server|system) status, (?:the|in the \\w+) queue',
  `(?:how many|how much|any|are there|is there) ${upTo(8)}${any('left(?! ?over), remaining, remain, available, (?:is|are) free, delays, online, unread, pending, queued, open, active, outstanding, overdue')}`,
  `when (?:is|was|does) (?:the|my|our) (?:next|last (?:backup|deploy|sync|run|login|payment)), what gate, ${OPENS}any new`,
  'next (?:bus|train|flight|tram|ferry|meeting|appointment)',
  // The speaker's own affairs
  `(?:(?:where|what|how much) (?:is|are)(?: on| in)?|when (?:is|will|does)|show(?: me)?|check|list|track) (?:my|our) ${upTo(2)}${RECORD}(?! (?:number|address|method|limit|policy|name|id))`,
  'when (?:does|will) (?:my|our), how (?:far|close) (?:away )?is (?:my|our), can (?:i|we) still (?:get|book|buy|order)',
  '(?:where is|track) (?:order|package|parcel|shipment|flight), do (?:i|we) (?:owe|have any)',
  `how (?:many|much) ${upTo(5)}(?:do (?:i|we) have(?! to)|(?:have|did) (?:i|we))`,
  // The progressive and the perfect, which ask how far something has got
  `(?:who|(?:how many|which) ${upTo(2)}\\S+) (?:is|are) (?!\\w*thing)\\w{2,}ing, how (?:is|are) ${upTo(4)}doing, how many \\w+ have \\w+ed`,
  `${OPENS}(?:(?:which|what|who) ${upTo(2)})?(?:is|are) (?!an? |it (?:ok|safe|possible))${upTo(7)}${STATE}(?= (?:at|in|on|to|for|or|again)\\b|\\W*$)`,
  `${OPENS}(?:has|have|did|was) (?:my|our|anyone|anybody|someone|order), ${OPENS}(?:has|have) (?:the|it|they) ${upTo(4)}(?:been|\\w+ed)`,
  `${OPENS}did the ${upTo(4)}(?:finish|pass|fail|succeed|arrive|ship|land|complete|go through)`,
  `(?:is|are|has|have|did) ${upTo(8)}yet, ${OPENS}(?:is|are) \\S+ ${upTo(6)}still`,
);

const SHOWN = /`[^`]*`|"[^"]*"|“[^“”]*”|(?<=\w )(?:[A-Z][A-Za-z]+ ){1,4}(?:Today|Tomorrow|Tonight|Yesterday|Now)\b/g;
const BACKGROUND = /^(?:i|we|my|our|it|the)\b[^?]*$/;

/** Whether a question's answer decays, so that even an exact repeat may be answered wrongly. */
export function isVolatile(text: string, own: readonly RegExp[]): boolean {
  if (own.some((expression) => expression.test(text))) return true;
  const ends = text.length > 2 * EDGE ? `${text.slice(0, EDGE)}. ${text.slice(-EDGE)}` : text;
  const sentences = ends
    .replace(SHOWN, 'it')
    .toLowerCase()
    .replace(/\b(what|where|when|who|how)['’]?s\b/g, '$1 is')
    .trim()
    .split(/(?<=[.?!])\s+|\n\s*/);
  return sentences.some((sentence, at) => {
    if (!LIVE.test(sentence) && !ELSEWHERE.test(sentence)) return false;
    // A statement that leads up to a question ("I moved house yesterday.") asks for nothing.
    const background =
      BACKGROUND.test(sentence) && at < sentences.length - 1 && !/\b(?:know|want|need|like)\b/.test(sentence);
    return !background && !TIMELESS.test(sentence);
  });
}
