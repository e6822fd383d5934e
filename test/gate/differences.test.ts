import { describe, expect, it } from 'vitest';
import { judgeWith, outcome } from './support.js';

/** Rows of: kind | question | one that must miss | a control that must hit. */
const table = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.trim().replaceAll('\\n', '\n').replaceAll('\\t', '\t').split(' | '));

const KINDS = {
  'veto:numeric': `
    a digit | Is 140 a high pulse? | Is 104 a high pulse? | is 140 a high pulse
    a spelled number | Plan a trip for three people | Plan a trip for thirty people | Plan a trip for 3 people
    a sign | Convert -4 celsius to kelvin | Convert 4 celsius to kelvin | Please convert -4°C to kelvin
    a unit | Is 5 mg a safe dose? | Is 5 mcg a safe dose? | Is 5 milligrams a safe dose?
    a fraction | What is two thirds of 90? | What is two fifths of 90? | What is 2/3 of 90?`,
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
    quoted text | Is "a apple" right? | Is "an apple" right? | Is “a apple” right?`,
  'veto:polarity': `
    a particle | turn on autosave | turn off autosave | please switch on autosave
    a negating verb | should I water a cactus in winter | should I avoid watering a cactus in winter | Should I water a cactus in the winter?
    a negation | Why does it compile? | Why doesn't it compile? | why does it compile
    a prefix | activate user 4471 | deactivate user 4471 | Activate user 4471, please
    an antonym | Which soil is wet? | Which soil is dry? | which soil is wet
    a moved negation | I have a cough but no fever | I have a fever but no cough | I've a cough but no fever.`,
  'veto:entity': `
    a name | What is the capital of Peru? | What is the capital of Nepal? | What is Peru's capital?
    a name in lower case | dose of hydroxyzine | dose of hydralazine | Dose of hydroxyzine?
    a name that is also a word | Is Turkey safe? | Is turkey safe? | Hi, is Turkey safe?
    a name and a thing | What is the price of Apple? | What is the price of an apple? | What's the price of Apple, please?
    a synonym in a title | Who is in the Big Show? | Who is in the Large Show? | Who's in the Big Show?
    a material and a thing | How do I clean iron? | How do I clean an iron? | how to clean iron
    whose it is | What is my name? | What is your name? | whats my name`,
  'veto:order': `
    a direction | Convert 100 USD to EUR | Convert 100 EUR to USD | convert 100 USD to EUR please
    a comparison | Is Python faster than Java? | Is Java faster than Python? | is python faster than java
    two quantities | Take 2 pills every 4 hours? | Take 4 pills every 2 hours? | take two pills every four hours?
    two owners | Who is my father's sister? | Who is my sister's father? | who is my father's sister
    a relative clause | List the packages that lodash requires | List the packages that require lodash | list the packages that lodash requires
    a clause with no pronoun | Which jobs does the billing API call? | Which jobs call the billing API? | which jobs does the billing API call
    an embedded question | Tell me who Alice manages | Tell me who manages Alice | Please tell me who Alice manages
    subject and complement | Is every square a rectangle? | Is every rectangle a square? | is every square a rectangle
    a progressive | Who is interviewing Sam? | Who is Sam interviewing? | who's interviewing Sam
    the verb that a time belongs to | Remind me on Friday to cancel the order | Remind me to cancel the order on Friday | Please remind me on Friday to cancel the order
    the verb that an adverb belongs to | Briefly describe how to speak | Describe how to speak briefly | briefly describe how to speak
    the noun that a place belongs to | Move the chair in the hall to the kitchen | Move the chair to the kitchen in the hall | move the chair in the hall to the kitchen
    subject and object | What eats bats? | What do bats eat? | what eats bats`,
  'veto:temporal': `
    a day | Are you open on Monday? | Are you open on Sunday? | are you open on monday
    a sequence | What do I eat before surgery? | What do I eat after surgery? | What do I eat prior to surgery?
    a tense | Who is the mayor of Lyon? | Who was the mayor of Lyon? | Who's the mayor of Lyon?`,
  'veto:qualifier': `
    the question word | Why was the bridge closed? | When was the bridge closed? | why was the bridge closed
    an added adjective | What is the fee for a transfer? | What is the fee for an international transfer? | What is the charge for a transfer?
    a bound | Show laptops under $500 | Show laptops over $500 | Show laptops below 500 dollars
    inside or upon | Put the label on the box | Put the label in the box | put the label upon the box
    subject or recipient | Draw a picture of a child | Draw a picture for a child | Please draw a picture of a child
    contents or container | How much is a bottle of water? | How much is a water bottle? | how much is a bottle of water
    can and must | Can I wear a helmet? | Must I wear a helmet? | can i wear a helmet`,
  'veto:unexplained': `
    an unrelated question | How do I make soup? | How do I predict tides? | How can I make soup?
    a neighbouring term | How do I sort a list? | How do I sort a dictionary? | how to sort a list
    one or several | Delete my card | Delete my cards | Remove my card
    a preposition | How do I cook rice? | How do I cook with rice? | How should I cook rice?
    a turned compound | How do I make chocolate milk? | What's the recipe for milk chocolate? | how to make chocolate milk
    an added noun | Turn the light off | Switch the garage's light off | Switch the light off
    a noun that looks like a verb | Check my account balance | Get my checking account balance | please check my account balance
    what is denied | Why can't I withdraw cash? | Why is there a cash withdrawal I didn't make? | why cant i withdraw cash
    a set phrase | What is a hard drive? | What is a difficult drive? | whats a hard drive
    whether and how | Do I need a visa? | How do I get a visa? | do i need a visa
    a destructive verb | How do I stop a container? | How do I kill a container? | How can I stop a container?
    a repeating prefix | How do I install it on Debian? | How do I reinstall it on Debian? | How can I install it on Debian?
    an order or a question | Add milk to the list | Did I add milk to the list? | Please add milk to the list
    the voice | Was Caesar killed? | Did Caesar kill? | was Caesar killed
    a verb that only looks like a request | Do I need a visa? | Do I have a visa? | do i need a visa
    a passive with get | How do I pay by card? | How do I get paid by card? | How can I pay by card?
    a passive in the same words | I sent the wrong amount | I was sent the wrong amount | i sent the wrong amount
    an order or a permission | Cancel my order | Can I cancel my order? | Please cancel my order
    a recipient turned modifier | Forward the message to legal | Forward the legal message | Please forward the message to legal
    a result turned modifier | Leave the window open | Leave the open window | please leave the window open
    an owner turned subject | Can I read my employer's email? | Can my employer read my email? | can i read my employer's email
    an object turned subject | How do I help my dog? | How does my dog help me? | How can I help my dog?
    a method or a mechanism | How do I run a virtual machine? | How does a virtual machine work? | how to run a virtual machine
    a verb and its object | How do I book a test? | How do I test a book? | how to book a test
    a condition or a question | What happens when my trial ends? | When does my trial end? | what happens when my trial ends
    an amount or a price | How much flour is in a loaf? | What's the price of flour in a loaf? | how much flour is in a loaf
    a person or a relation | Who is Emma? | Who is the author of Emma? | who's Emma
    a concept or an instance | What is water pressure? | What is the water pressure? | what's water pressure
    the measure asked for | What day is the market? | What time is the market? | what day is the market
    a detail of an instruction | Change the lamp colour | Switch the lamp colour to green | Please change the lamp colour
    the listener or anyone | How do you use my data? | How do I use my data? | how do you use my data
    a questioner turned agent | Who called? | Who was called? | who called
    a passive by inversion | When was the client billed? | When has the client billed? | when was the client billed
    a fact or advice | How much do I weigh? | How much should I weigh? | how much do i weigh
    now or always | What are you doing? | What do you do? | what're you doing
    under way or done | What is being built? | What is built? | what's being built
    it or there | Is there a holiday on Monday? | Is it a holiday on Monday? | is there a holiday on monday
    this or these | Delete this | Delete these | Please delete this
    an intention or an order | Will you sell my data? | Sell my data | will you sell my data
    a doubt or a report | The order was cancelled? | The order was cancelled. | the order was cancelled?
    an argument's spelling | npm install colors | npm install colours | please npm install colors
    a word that is being defined | Define begin | Define start | Please define begin
    a sample of text | Fix this sentence: he go to the store | Fix this sentence: he goes to the store | Please fix this sentence: he go to the store
    a subcommand | docker start web | docker begin web | please docker start web
    another language | Wie lösche ich mein Konto? | Wie lösche ich dein Konto? | wie lösche ich mein Konto
    a script without spaces | 怎么开启自动续费 | 怎么关闭自动续费 | 请问怎么开启自动续费？`,
};

describe.each(['strict', 'balanced'])('under %s', async (profile) => {
  const judge = await judgeWith({ profile });

  describe.each(Object.entries(KINDS))('%s', (reason, rows) => {
    it.each(table(rows))(
      'refuses a change of %s, and serves the control',
      async (_kind, question, changed, control) => {
        expect([await outcome(judge, question, changed), await outcome(judge, changed, question)]).toEqual([
          reason,
          reason,
        ]);
        expect([await outcome(judge, question, control), await outcome(judge, control, question)]).toEqual([
          'served',
          'served',
        ]);
      },
    );
  });
});

describe('words that a likely question tells apart', async () => {
  const judge = await judgeWith();

  it.each(
    table(`
      How do I update my phone? | How do I change my phone?
      How do I check my email? | What's the way to verify my email?
      How do I stop a nosebleed? | How do I prevent a nosebleed?
      Do you offer refunds? | Do you accept refunds?
      What is the application fee? | What is the app fee?
      Who invented the telephone? | Who invented the smartphone?
      Let me know if the price drops | Does the price drop?
      What is the identity check for? | What are the steps for the identity check?
      What currencies can I exchange? | How can I exchange currencies?
      Why would you cancel my transfer? | I want to cancel a transfer I just made
      How much can I top up on my card? | What are the top-up fees for my card?
      When is the delivery date? | When is the shipping date?`),
  )('strict does not answer "%s" for "%s"', async (a, b) => {
    expect([await outcome(judge, a, b), await outcome(judge, b, a)]).not.toContain('served');
  });
});

describe('alignment', async () => {
  const judge = await judgeWith();

  it.each(
    table(`
      typo | How do I renew my subscription? | How do I renew my subscripton?
      politeness | How do I export a chart? | Hello, how do I export a chart? Thanks!
      politeness | What is a tariff? | Sorry for the basic question, but what is a tariff?
      synonym | Where can I buy stamps? | Where can I purchase stamps?
      number spelling | Name 12 rivers | Name twelve rivers
      move | If I move, do I keep my number? | Do I keep my number if I move?
      spelling | What colour is teal? | What color is teal?`),
  )('explains a difference as %s', async (why, a, b) => {
    const explanation = await judge.explain(a, b, 1);
    expect(explanation).toMatchObject({ serve: true, stage: 'alignment' });
    expect(explanation.differences.map((difference) => difference.why)).toContain(why);
  });
});
