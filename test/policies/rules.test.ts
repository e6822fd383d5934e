import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { ShippedVerifier } from '../../src/models/verifier.js';
import { vote, votingRules } from '../../src/policies/voting.js';
import { call, pricesOf, rewordedPrice, testAgent } from './support.js';

const PRICE = call('get_price', { ticker: 'AAPL' });

describe('the default rule', () => {
  it('replays what three wordings agree on, and not two', async () => {
    const agent = await testAgent();
    const [first, ...others] = pricesOf('AAPL');
    await agent.teach(others, PRICE);
    expect(await agent.outcome(rewordedPrice('AAPL'))).toBe('MISS consensus:not_enough_candidates');
    await agent.teach(first, PRICE);
    expect(await agent.outcome(rewordedPrice('AAPL'))).toBe('HIT semantic');
  });

  it.each([
    ['another tool', call('get_history', { ticker: 'AAPL' })],
    ['another argument', call('get_price', { ticker: 'AAPL', extended: true })],
    ['a write', call('trade', { ticker: 'AAPL' })],
    ['prose', 'I cannot say.'],
  ])('refuses when one voter chose %s', async (_name, dissent) => {
    const agent = await testAgent();
    const [first, ...others] = pricesOf('AAPL');
    await agent.teach(first, dissent);
    await agent.teach(others, PRICE);
    expect(await agent.outcome(rewordedPrice('AAPL'))).toBe('MISS consensus:action_disagreement');
  });

  it.each([
    rewordedPrice('TSLA'),
    rewordedPrice('tsla'),
    rewordedPrice('AAPL and TSLA'),
    rewordedPrice('AAPL and ford'),
    rewordedPrice('AAPL.L'),
    rewordedPrice('AAPL in 2019'),
    rewordedPrice('AAPL in euros'),
    rewordedPrice('it'),
    'I do not need a stock price quote on AAPL',
    'I need the stock price history of AAPL',
    'Sell AAPL stock at the quote price',
    'Why is that the stock price of AAPL?',
    'AAPL stock',
  ])('does not answer %j with AAPL’s price', async (prompt) => {
    const agent = await testAgent();
    await agent.teach(pricesOf('AAPL'), PRICE);
    expect(await agent.outcome(prompt)).toMatch(/^MISS/);
  });

  it('is not put off by neighbours that are about something else', async () => {
    const agent = await testAgent();
    await agent.teach(pricesOf('TSLA'), call('get_price', { ticker: 'TSLA' }));
    await agent.teach(pricesOf('AAPL'), PRICE);
    const { value } = await agent.cache.lookupDecision(agent.request(rewordedPrice('AAPL')));
    expect(value.calls).toMatchObject([PRICE]);
  });

  it('takes one candidate that passes the gate, unless one as close dissents', async () => {
    const agent = await testAgent();
    await agent.teach('What is the price of AAPL?', PRICE);
    expect(await agent.outcome("what's the price of AAPL")).toBe('HIT semantic');
    await agent.teach('Hi, what is the price of AAPL?', call('get_history', { ticker: 'AAPL' }));
    expect(await agent.outcome("what's the price of AAPL")).toBe('MISS consensus:action_disagreement');
  });

  it('wants every argument to come from the conversation', async () => {
    const agent = await testAgent();
    const [asked, reworded] = ['Find the open invoices', 'Please find the open invoices.'];
    const system = { system: 'The account is acct_77.' };
    await agent.teach(asked, call('find', { account: 'acct_77' }));
    await agent.teach(asked, call('find', { account: 'acct_77' }), system);
    expect(await agent.outcome(reworded)).toBe('MISS consensus:unsupported_argument');
    expect(await agent.outcome(reworded, system)).toBe('HIT semantic');
  });

  it('accepts an argument that was worked out from a name in the request', async () => {
    const agent = await testAgent();
    await agent.teach(pricesOf('Apple'), PRICE);
    expect(await agent.outcome(rewordedPrice('Apple'))).toBe('HIT semantic');
    expect(await agent.outcome(rewordedPrice('Tesla'))).toMatch(/^MISS/);
  });

  it.each([
    ['trains Paris Rome fare', 'HIT semantic'],
    ['trains Rome Paris fare', 'MISS veto:order'],
    ['fare for trains from Rome to Paris', 'MISS veto:order'],
  ])('keeps values in their roles: %j is a %s', async (prompt, outcome) => {
    const agent = await testAgent();
    const taught = ['Find trains Paris Rome', 'Paris Rome train fare', 'Paris to Rome by train'];
    await agent.teach(taught, call('find', { origin: 'Paris', destination: 'Rome' }));
    expect(await agent.outcome(prompt)).toBe(outcome);
  });

  it.each([
    'What was the price of AAPL stock?',
    'What will the price of AAPL stock be?',
    'stock price quote by AAPL',
    'Look up the share price for AAPL to me',
    'AAPL stock price help',
  ])('counts tense, recipients and late words: %j', async (prompt) => {
    const agent = await testAgent();
    await agent.teach(pricesOf('AAPL'), PRICE);
    expect(await agent.outcome(prompt)).toMatch(/^MISS/);
  });

  it.each([
    ['AAPL', 'TSLA'],
    ['Apple', 'Tesla'],
  ])('lets the same words about another entity stand in for votes on %s', async (name, other) => {
    const agent = await testAgent();
    const asked = `Where is ${name} trading?`;
    await agent.teach(`What is the price of ${name}?`, PRICE);
    expect(await agent.outcome(asked)).toBe('MISS consensus:not_enough_candidates');
    await agent.teach(`Where is ${other} trading?`, call('get_price', { ticker: 'TSLA' }));
    expect((await agent.cache.lookupDecision(agent.request(asked))).value.calls).toMatchObject([PRICE]);
    agent.cache.configureReplay({ tools: { get_price: 'read' }, replay: { templates: false } });
    expect(await agent.outcome(asked)).toBe('MISS consensus:not_enough_candidates');
    agent.cache.configureReplay({ tools: { get_price: 'read' } });
    await agent.teach('Where is NVDA trading?', call('find', { exchange_of: 'NVDA' }));
    expect(await agent.outcome(asked)).toMatch(/^MISS/);
  });

  it('does not carry a value that other words chose over to a template', async () => {
    const agent = await testAgent();
    await agent.teach('Find cheap hotels in Rome', call('find', { city: 'Rome', band: 'low' }));
    await agent.teach('Find luxury hotels in Oslo', call('find', { city: 'Oslo', band: 'high' }));
    expect(await agent.outcome('Find luxury hotels in Rome')).toMatch(/^MISS/);
  });

  it('does not take a command for the filter that is spelled like it', async () => {
    const agent = await testAgent();
    const taught = ['List open issues in repo alpha', 'alpha open issues', 'Which issues are open in alpha?'];
    await agent.teach(taught, call('find', { repo: 'alpha', state: 'open' }));
    expect(await agent.outcome('Open an issue in alpha')).toMatch(/^MISS/);
    expect(await agent.outcome('Please list open issues in repo alpha')).toBe('HIT semantic');
  });

  it('keeps principals and namespaces apart', async () => {
    const agent = await testAgent();
    await agent.teach(pricesOf('AAPL'), PRICE);
    expect(await agent.outcome(rewordedPrice('AAPL'), { principal: 'other' })).toBe('MISS cold');
    expect(await agent.outcome(rewordedPrice('AAPL'), { namespace: 'other' })).toBe('MISS cold');
  });
});

describe('the decyra preset', () => {
  const wordings = (verb) =>
    ['now', 'please', 'quickly'].map((end) => `${verb} the list of all shares for AAPL ${end}`);

  it('votes on the tool alone, so it replays the wrong ticker', async () => {
    const agent = await testAgent({ replay: { rule: 'decyra' } });
    await agent.teach(wordings('open'), PRICE);
    expect(await agent.outcome('open the list of all shares for TSLA now')).toBe('HIT semantic');
  });

  it.each([
    ['an opposed verb', 'close the list of all shares for AAPL now', 0, 'MISS consensus:not_enough_candidates'],
    ['little overlap', 'open AAPL', 0, 'MISS consensus:not_enough_candidates'],
    ['the next position', 'open the list of all shares for AAPL', 1, 'HIT semantic'],
    ['a position further off', 'open the list of all shares for AAPL', 2, 'MISS consensus:not_enough_candidates'],
  ])('filters on %s', async (_name, prompt, position, outcome) => {
    const agent = await testAgent({ replay: { rule: 'decyra' } });
    await agent.teach(wordings('open'), PRICE);
    const steps = Array.from({ length: position }, (_, page) => ({ ...call('find', { page }), result: [] }));
    expect(await agent.outcome(prompt, { steps })).toBe(outcome);
  });
});

describe('layers', () => {
  const voter = (similarity, action = 'a', text = 'price of AAPL') => ({ similarity, action, entry: { text } });
  const ruling = (voters, options) => vote(voters, ({ action }) => action, votingRules(options)).reason ?? 'served';

  it.each([
    [[voter(0.95), voter(0.9)], {}, 'consensus:not_enough_candidates'],
    [[voter(0.95), voter(0.9)], { confidentScore: 0.93 }, 'served'],
    [[voter(0.93), voter(0.9)], { confidentScore: 0.93 }, 'consensus:not_enough_candidates'],
    [[voter(0.95), voter(0.85), voter(0.8)], {}, 'served'],
    [[voter(0.95), voter(0.85), voter(0.79)], {}, 'consensus:not_enough_candidates'],
    [[voter(0.95), voter(0.85), voter(0.8)], { maxScoreGap: 0.08 }, 'consensus:score_gap'],
    [[voter(0.9), voter(0.9), voter(0.9, 'a', 'AAPL quote')], { minVoterOverlap: 0.5 }, 'consensus:low_overlap'],
    [[voter(0.9), voter(0.9), voter(0.9, 'a', 'AAPL price')], { minVoterOverlap: 0.5 }, 'served'],
    [[voter(0.9, 'b'), voter(0.9), voter(0.9)], {}, 'consensus:action_disagreement'],
    [[voter(0.9, 'b'), voter(0.9), voter(0.9)], { requiredAgreement: 0.66 }, 'served'],
  ])('case %#', (voters, options, expected) => {
    expect(ruling(voters, options)).toBe(expected);
  });

  it('apply to one agent, and change without a restart', async () => {
    // Only votes are to decide.
    const verify = vi.spyOn(ShippedVerifier.prototype, 'verify').mockResolvedValue([]);
    onTestFinished(() => verify.mockRestore());
    const agent = await testAgent();
    for (const namespace of ['bold', 'default']) await agent.teach(pricesOf('AAPL').slice(1), PRICE, { namespace });
    agent.cache.configureReplay({
      tools: { get_price: 'read' },
      agents: { bold: { replay: { confidentScore: 0.9 } } },
    });
    expect(await agent.outcome('I need a share price quote on AAPL', { namespace: 'bold' })).toBe('HIT semantic');
    expect(await agent.outcome('I need a share price quote on AAPL')).toBe('MISS consensus:not_enough_candidates');
  });
});
