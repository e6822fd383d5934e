const any = (words: string): string =>
  `(?:${words
    .trim()
    .split(/\s*,\s*/)
    .join('|')})`;
const pattern = (source: string): RegExp => new RegExp(`\\b${source}\\b`);

/** Only the ends of a long text are read: that is where its question stands. */
const EDGE = 400;

/** Questions about method, meaning or history, and orders to produce a text: none reports the state of the world. */
const TIMELESS = [
  any(
    'how (?:do|can|should|would|could) (?:i|we|you|one), how to, steps (?:to|for), differences? between, why (?:do|does)',
  ),
  any(
    'how (?:does|do) .{1,60} work, what (?:does|do) .{1,60} (?:mean|return|do|stand for), what (?:is|are) an?, what causes',
  ),
  any('how (?:is|are) .{1,60} (?:calculated|measured|made|formed|determined|set), what happens (?:if|when|to)'),
  any('meaning of, definition of, define, plot of, history of, recipe, lyrics, who (?:wrote|sang|directed|invented)'),
  any('translate, proofread, rewrite, rephrase, (?:write|draft|compose) (?:me )?an?, regex, formula'),
  any('(?:in|on|of|during) (?:\\w+ ){0,3}(?:1\\d{3}|20[01]\\d|202[0-4]), on average, typical(?:ly)?, usually'),
].map(pattern);

/** Words that point at the moment of asking. */
const DEICTIC = pattern(
  any(`
    right now, (?<!for |buy |from )now(?![,(]), today, tonight, tomorrow, yesterday, currently, at the moment, at present, so far, these days,
    (?:this|next|last|past|coming) (?:\\d+ |few )?(?:morning|afternoon|evening|night|week|weekend|month|quarter|year|season|hour|minute)s?,
    (?:this|next|last) \\w+day, latest, newest, most recent, recently, upcoming, trending, breaking, ago, as of,
    (?<!(?:alternating|direct|electric|electrical|ocean|much|a) )current (?!account|ratio|assets|liabilit|director|through|flow|in |is |of )\\w+,
    heute, jetzt, hoy, ahora, aujourd'hui, maintenant, oggi, hoje`),
);
const DEICTIC_UNSPACED = /今天|现在|明天|今日|現在|сегодня|сейчас|오늘|지금/;

const STATE = any(`
  open, closed, up, down, online, offline, running, working, available, in stock, sold out, on time, delayed, late,
  cancell?ed, busy, free, full, ready, done, finished, healthy, live, deployed, pending, active, passing, failing, green,
  winning, leading, playing, on call, on duty, logged in, shipped, delivered, approved, due, raining, snowing, locked`);
const OWN_RECORD = any(`
  balance, order, package, parcel, delivery, shipment, refund, payment, transfer, ticket, claim, application, driver,
  ride, flight, usage, quota, points, credits, bill, inbox, messages, e?mails, notifications, calendar, schedule, agenda,
  appointments?, meetings?, reminders, alarms, tasks, transactions, portfolio, cart, basket, position, rank`);

/** Questions about a reading that changes by itself. */
const LIVE = [
  any(
    'the weather, weather (?:in|for|at|like|forecast), forecast for, (?:will|is) it (?:going to )?(?:be )?(?:rain|snow|sunny|cold|hot|windy)\\w*',
  ),
  any(
    'temperature outside, air quality, pollen count, uv index, (?:the|any) traffic, traffic (?:on|like|to), (?:the|any) news, headlines, news (?:on|about|from)',
  ),
  any(
    'what time is it, what (?:day|date|year) is it, what is the (?:time|date)(?= in|\\W*$), how (?:many \\w+|long) (?:until|till|before the next|since)',
  ),
  any(
    '(?:stock|share|gas|petrol|oil|gold|spot) prices?, exchange rate, market cap, trading at, price of (?:gold|silver|oil|gas), the score, standings, leaderboard',
  ),
  `${any('bitcoin, btc, ethereum, eth, stock, shares?')} ${any('worth, price, at, doing')}`,
  `${any('price of, how much is')} (?:an? |one )?${any('bitcoin, btc, ethereum, eth, \\w+ stock')}`,
  `${any('how many, how much, any, are there, is there')} .{0,60}${any('left(?! ?over), remaining, remain, available, in stock, online, unread, pending, waiting, queued, open, active, outstanding, overdue')}`,
  any(
    'in stock, sold out, status of, (?:order|flight|delivery|build|server|system) status, wait(?:ing)? time, backlog, the queue, eta, outages?, uptime of',
  ),
  any(
    '(?:cpu|memory|disk|ram) (?:usage|load|utili[sz]ation) (?:on|of|for), error rate, free (?:disk )?space on, do i owe, have i (?:spent|used|got), do i have any',
  ),
  any(
    'when is (?:the|my|our) next, next (?:bus|train|flight|tram|ferry|meeting|appointment), who is (?:winning|leading|on call|online)',
  ),
  `${any('where is, where are, what is, what are, what is (?:on|in), when (?:is|will|does), show(?: me)?, check, list, track')} (?:my|our) (?:\\w+ ){0,2}${OWN_RECORD}(?! (?:number|address|method|limit|policy))`,
  `${any('where is, track')} ${any('order, package, parcel, shipment, flight')}`,
  `(?:^|(?<=[.?!,] ))(?:(?:which|what|who) (?:\\w+ ){0,2})?(?:is|are) (?!an? |it (?:ok|safe|possible))(?:\\S+ ){0,7}${STATE}(?= (?:at|in|on|for|or|again)\\b|\\W*$)`,
  `(?:^|(?<=[.?!,] ))(?:has|have|did) (?:my|our|anyone|anybody|someone|order|the .{1,40}(?:finish|pass|arrive|ship|land|start|complete|go through|gone through)\\w*)`,
  '(?:is|are|has|have|did) .{1,60} yet',
  '(?:^|(?<=[.?!,] ))(?:is|are) .{1,60} still',
].map(pattern);

/** Whether a question's answer decays, so that even an exact repeat may be answered wrongly. */
export function isVolatile(text: string, own: readonly RegExp[]): boolean {
  if (own.some((expression) => expression.test(text))) return true;
  const ends = text.length > 2 * EDGE ? `${text.slice(0, EDGE)}. ${text.slice(-EDGE)}` : text;
  return ends.split(/(?<=[.?!])\s+|\n+/).some((sentence, at, all) => {
    // A statement that gives background ("I moved house yesterday.") asks for nothing.
    const background = at < all.length - 1 && /^\s*(?:i|we|my|our|it|the)\b[^?]*$/i.test(sentence);
    return !background && sentenceDecays(sentence);
  });
}

function sentenceDecays(sentence: string): boolean {
  const plain = sentence
    .replace(/`[^`]*`|"[^"]*"|“[^“”]*”|(?<=\w )(?:[A-Z][a-z]+ )+(?:Today|Tomorrow|Tonight|Yesterday|Now)\b/g, 'it')
    .toLowerCase()
    .replace(/\b(what|where|when|who|how)['’]?s\b/g, '$1 is')
    .trim();
  if (TIMELESS.some((expression) => expression.test(plain))) return false;
  return DEICTIC.test(plain) || DEICTIC_UNSPACED.test(plain) || LIVE.some((expression) => expression.test(plain));
}
