import type { Random } from '../../evaluate/random.js';

/** Ways to ask one thing, and ways in which a model might answer it. */
interface Topic {
  asked: string[];
  answers: string[];
}

const topic = (asked: string[], ...answers: string[]): Topic => ({ asked, answers });

/** Several topics are near misses of their neighbours. */
function supportTopics(thing: string): Topic[] {
  return [
    topic(
      [`How do I delete a ${thing}?`, `How can I remove a ${thing}?`, `how to delete a ${thing}`],
      `Open the ${thing}'s menu and choose Delete.`,
      `Open the ${thing}'s menu, then choose Delete and confirm.`,
    ),
    topic(
      [`How do I turn on alerts for a ${thing}?`, `How can I enable alerts for a ${thing}?`],
      `Open the ${thing}, go to Alerts and switch them on.`,
    ),
    topic(
      [`How do I turn off alerts for a ${thing}?`, `How can I disable alerts for a ${thing}?`],
      `Open the ${thing}, go to Alerts and switch them off.`,
    ),
    topic(
      [`Why can't I open a ${thing}?`, `why cant I open a ${thing}`],
      'You probably lack permission. Ask its owner to share it with you.',
      'You probably lack permission. Ask its owner to share it with you.',
      'You probably lack permission, so ask the owner to share it.',
      'It may be archived. Its owner can restore it from the bin.',
    ),
  ];
}

function shopTopic(random: Random): Topic {
  const [from, to] = random.shuffled(['Oslo', 'Lisbon', 'Vienna', 'Dublin', 'Madrid']);
  const amount = 2 + random.below(20);
  const [had, wanted] = random.shuffled(['USD', 'EUR', 'GBP']);
  const [day, thing] = [random.pick(['Monday', 'Friday', 'Sunday']), random.pick(THINGS)];
  const questions = [
    `What does it cost to ship ${amount} kg from ${from} to ${to}?`,
    `Can I change invoice INV-${4400 + amount} from ${had} to ${wanted}?`,
    `Is the ${from} warehouse ${random.pick(['open', 'closed'])} on ${day}?`,
    `Can I share a ${thing} ${random.pick(['with', 'without'])} a password?`,
    `How many parcels are waiting in ${from} right now?`,
  ];
  const question = random.pick(questions);
  return topic([question], `Here is our answer to "${question}"`);
}

const THINGS = 'project folder report task board calendar channel document template comment'.split(' ');
const SUPPORT = THINGS.flatMap(supportTopics);

/** What one made-up customer asks, and what the made-up model will answer. */
interface Visit {
  namespace: string;
  system: string;
  prompt: string;
  answer: string;
}

/**
 * Draws from three applications. `support` is healthy. In `pricing` the model quotes another fee to whoever says "Hi",
 * which plants false hits that no gate could foresee. `sales` puts the time into its system prompt, and never hits.
 */
export function drawVisit(random: Random): Visit {
  const visit = (namespace: string, { asked, answers }: Topic, system = 'You are the help desk of Acme.'): Visit => ({
    namespace,
    system,
    prompt: random.pick(asked),
    answer: random.pick(answers),
  });
  const draw = random.next();
  if (draw < 0.72) return visit('support', random.pick(SUPPORT));
  if (draw < 0.87) return visit('support', shopTopic(random));
  if (draw < 0.91) {
    return visit(
      'sales',
      random.pick(SUPPORT.slice(0, 2)),
      `You sell for Acme.\nCurrent time: ${new Date().toISOString()}`,
    );
  }
  const thing = random.pick(THINGS);
  const opening = random.pick(['What is', "What's", 'Hi, what is', 'Please tell me what is']);
  const fee = opening.startsWith('Hi') ? 7 : 5;
  return visit(
    'pricing',
    topic([`${opening} the fee for an extra ${thing}?`], `An extra ${thing} costs ${fee} euros a month.`),
  );
}
