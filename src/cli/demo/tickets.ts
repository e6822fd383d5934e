import type { Random } from '../../evaluate/random.js';

export const TICKET_SYSTEM =
  'Classify the ticket as billing, delivery, account or returns. Reply with the label alone.';

const PROBLEMS = {
  billing: ['I was charged twice for', 'the invoice shows the wrong price for', 'my card was declined paying for'],
  delivery: ['the courier never brought', 'the parcel is stuck at the depot with', 'nobody has delivered'],
  account: ['I cannot log in to order', 'my password stopped working before I bought', 'my login is locked, so no'],
  returns: ['I want to send back', 'I need a return label for', 'I would like to exchange'],
};
const OPENINGS = ['', 'Hello, ', 'Hi there, ', 'Sorry, but ', 'Good morning, ', 'Once again, '];
const GOODS = ['the lamp', 'my boots', 'the kettle', 'a desk', 'my jacket', 'the headphones', 'a rug', 'the tent'];
const ENDINGS = ['.', '. Please help.', '. Thanks.', ', can you sort it out?', '!'];

/** Every made-up ticket once, in a random order, with the label that the made-up model gives it. */
export function madeUpTickets(random: Random): { text: string; label: string }[] {
  const around = OPENINGS.flatMap((opening) => GOODS.flatMap((good) => ENDINGS.map((end) => [opening, good + end])));
  const tickets = Object.entries(PROBLEMS).flatMap(([label, problems]) =>
    problems.flatMap((problem) => around.map(([before, after]) => ({ text: `${before}${problem} ${after}`, label }))),
  );
  return random.shuffled(tickets);
}
