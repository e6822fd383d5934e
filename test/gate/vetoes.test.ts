import { describe, expect, it } from 'vitest';
import { bothWays, doubting, table, trusting } from './support.js';

/** Rows of: kind | question | one that must miss | a control that must reach the verifier. */
const HARD = {
  'veto:numeric': `
    a digit | Is 140 a high pulse? | Is 104 a high pulse? | is 140 a high pulse
    a spelled number | Plan a trip for three people | Plan a trip for thirty people | Plan a trip for 3 people
    a sign | Convert -4 celsius to kelvin | Convert 4 celsius to kelvin | Please convert -4°C to kelvin
    a unit | Is 5 mg a safe dose? | Is 5 mcg a safe dose? | Is 5 milligrams a safe dose?
    a fraction | What is two thirds of 90? | What is two fifths of 90? | What is 2/3 of 90?
    an ordinal | Who came third? | Who came fourth? | Who came 3rd?
    a part of an hour | Snooze for half an hour | Snooze for 30 seconds | Snooze for thirty minutes
    a unit that is asked for | How many ml are in a cup? | How many mg are in a cup? | How many milliliters are in a cup?
    a rate | Is 5 per hour a lot? | Is 5 per day a lot? | Is 5 an hour a lot?
    a frequency | Is 5 GHz faster? | Is 5 MHz faster? | is 5 ghz faster`,
  'veto:identifier': `
    an id | Refund order A-1042 | Refund order A-1024 | Please refund order A-1042.
    a flag's case | What does ls -r do? | What does ls -R do? | what does ls -r do
    a unit's case | Is 10 Mbps enough? | Is 10 MBps enough? | is 10 Mbps enough
    an operator | Is x >= 3 true? | Is x > 3 true? | is x >= 3 true
    a lone letter's case | What is the ASCII code of a? | What is the ASCII code of A? | what is the ASCII code of a
    an operand's case | Encode hello world in base64 | Encode Hello World in base64 | Please encode hello world in base64
    a line break | Greet each of\\nMary\\nJane | Greet each of\\nMary Jane | Please greet each of\\nMary\\nJane
    a tabbed column | Total debit?\\nrent\\t500\\t\\nfee\\t\\t7 | Total debit?\\nrent\\t\\t500\\nfee\\t\\t7 | Hi, total debit?\\nrent\\t500\\t\\nfee\\t\\t7
    an aligned column | Total debit?\\nrent  500\\nfee        7 | Total debit?\\nrent       500\\nfee        7 | Hi, total debit?\\nrent  500\\nfee        7
    quoted text | Is "a apple" right? | Is "an apple" right? | Is “a apple” right?
    a tuple's comma | What does (2) evaluate to in Python? | What does (2,) evaluate to in Python? | In Python, what does (2) evaluate to?
    an operator in words | What is 10 plus 3? | What is 10 times 3? | What is 10 + 3?
    a name in camel case | What does getUser do? | What does getUsers do? | What is getUser for?
    a remainder | What is 7 / 2 in Python? | What is 7 % 2 in Python? | In Python, what is 7 / 2?
    a list's repeats | Find the mean of 4, 4, 7 | Find the mean of 4, 7, 7 | What is the mean of 4, 4, 7?
    a name's separator | Drop the column user_id | Drop the column user.id | Remove the column user_id
    a hidden file | Delete .env | Delete env | Remove .env
    a language's sign | Sort a list in C++ | Sort a list in C | sort a list in c++
    a symbol's case | What is g in physics? | What is G in physics? | In physics, what is g?
    an argument's spelling | npm install colors | npm install colours | please npm install colors
    a sample of text | Fix this sentence: he go to the store | Fix this sentence: he goes to the store | Please fix this sentence: he go to the store
    a subcommand | docker start web | docker begin web | please docker start web`,
  'veto:order': `
    a direction | Convert 100 USD to EUR | Convert 100 EUR to USD | convert 100 USD to EUR please
    two quantities | Take 2 pills every 4 hours? | Take 4 pills every 2 hours? | take two pills every four hours?`,
};

/** Rows of: kind | question | near miss. */
const NAMED = {
  'veto:polarity': `
    a particle | turn on autosave | turn off autosave
    a negating verb | should I water a cactus in winter | should I avoid watering a cactus in winter
    a negation | Why does it compile? | Why doesn't it compile?
    a prefix | activate user 4471 | deactivate user 4471
    an antonym | Which soil is wet? | Which soil is dry?
    a moved negation | I have a cough but no fever | I have a fever but no cough`,
  'veto:entity': `
    a name | What is the capital of Peru? | What is the capital of Nepal?
    a name that is also a word | Is Turkey safe? | Is turkey safe?
    a name and a thing | What is the price of Apple? | What is the price of an apple?
    a synonym in a title | Who is in the Big Show? | Who is in the Large Show?
    whose it is | What is my name? | What is your name?`,
  'veto:temporal': `
    a day | Are you open on Monday? | Are you open on Sunday?
    a sequence | What do I eat before surgery? | What do I eat after surgery?
    a tense | Who is the mayor of Lyon? | Who was the mayor of Lyon?`,
  'veto:qualifier': `
    the question word | Why was the bridge closed? | When was the bridge closed?
    an added adjective | What is the fee for a transfer? | What is the fee for an international transfer?
    a bound | Show laptops under $500 | Show laptops over $500
    inside or upon | Put the label on the box | Put the label in the box
    can and must | Can I wear a helmet? | Must I wear a helmet?
    a doubt or a report | The order was cancelled? | The order was cancelled.`,
  'veto:order': `
    a comparison | Is Python faster than Java? | Is Java faster than Python?
    two owners | Who is my father's sister? | Who is my sister's father?
    a relative clause | List the packages that lodash requires | List the packages that require lodash
    a clause with no pronoun | Which jobs does the billing API call? | Which jobs call the billing API?
    an embedded question | Tell me who Alice manages | Tell me who manages Alice
    subject and complement | Is every square a rectangle? | Is every rectangle a square?
    a progressive | Who is interviewing Sam? | Who is Sam interviewing?
    the verb that a time belongs to | Remind me on Friday to cancel the order | Remind me to cancel the order on Friday
    the verb that an adverb belongs to | Briefly describe how to speak | Describe how to speak briefly
    subject and object | What eats bats? | What do bats eat?`,
  'veto:unexplained': `
    an unrelated question | How do I make soup? | How do I predict tides?
    a neighbouring term | How do I sort a list? | How do I sort a dictionary?
    one or several | Delete my card | Delete my cards
    a set phrase | What is a hard drive? | What is a difficult drive?
    another language | Wie lösche ich mein Konto? | Wie lösche ich dein Konto?
    a script without spaces | 怎么开启自动续费 | 怎么关闭自动续费`,
};

describe.each(Object.entries(HARD))('the hard %s', (reason, rows) => {
  const gate = trusting();

  it.each(table(rows))('refuses a change of %s, and not the control', async (_kind, question, changed, control) => {
    expect(await bothWays(gate, question, changed)).toEqual([reason, reason]);
    expect(await bothWays(gate, question, control)).toEqual(['served', 'served']);
  });
});

describe.each(Object.entries(NAMED))('%s', (reason, rows) => {
  const gate = doubting();

  it.each(table(rows))('is the reason where the verifier refuses a change of %s', async (_kind, a, b) => {
    expect(await bothWays(gate, a, b)).toEqual([reason, reason]);
  });
});

describe('an ordinary rewording', () => {
  const gate = trusting();

  it.each(
    table(`
      a number in words | Name 12 rivers | Name twelve rivers
      a sum's spaces | What is 2+2? | What is 2 + 2?
      a large number | Tax on $1,500 of income | Tax on fifteen hundred dollars of income
      thousands | Is 5k steps enough? | Is 5,000 steps enough?
      "one" as a pronoun | My card broke, how do I get a new card? | My card broke, how do I get a new one?
      a digit for a word | remind me to call mom | remind me 2 call mom
      an idle ordinal | Connect an outside domain | Connect a third party domain
      a product in other case | Reset my iPhone from GitHub | reset my iphone from Github
      a product with a digit | Resize an EC2 disk | resize an ec2 disk
      a product with a sign | Is Disney+ worth it? | is disney plus worth it
      a product with a dot | Redirect in Next.js | redirect in nextjs
      a letter as a label | Does USB-C carry video? | does usb c carry video
      an abbreviation | Set up two-factor login | Set up 2FA login
      a numeronym | Roll back in Kubernetes | Roll back in k8s
      an abbreviated unit | Is 90 km/h fast? | Is 90 kilometres per hour fast?
      a unit joined on | monitor stuck at 60hz | Monitor is stuck at 60 Hz
      an extension | Read a json file in Node | Read a .json file in Node
      an identifier in words | What does DENSE_RANK do? | What does dense rank do?
      brackets in a name | Can I roll over my 401(k)? | Can I roll over my 401k?
      a hyphen and a possessive | Find the record of my great-grandfather | Find my great-grandfather's record
      an operator in words | What is 6 times 7? | What is 6 * 7?
      two values compared | The difference between a 301 and a 302 | The difference between a 302 and a 301
      a question on its own line | No module named yaml\\nWhat is wrong? | No module named yaml, so what is wrong?
      jargon | useMemo vs useCallback | the difference between useMemo and useCallback`),
  )('reaches the verifier with %s', async (_kind, a, b) => {
    expect(await bothWays(gate, a, b)).toEqual(['served', 'served']);
  });
});

it('leaves a negation to the verifier, unless its rule is made hard', async () => {
  const pair = ['Why does it compile?', "Why doesn't it compile?"];
  expect(await bothWays(trusting({}, { hard: [] }), ...pair)).toEqual(['served', 'served']);
  expect(await bothWays(trusting({}, { hard: ['polarity'] }), ...pair)).toEqual(['veto:polarity', 'veto:polarity']);
});
