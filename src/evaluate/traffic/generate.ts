import { readFileSync } from 'node:fs';
import { packagePath } from '../../core/package-path.js';
import { Random } from '../random.js';
import { type Sent, sentOf, type Traffic } from './traffic.js';

const TENANTS = ['acme', 'globex', 'initech', 'umbrella'];
const SYSTEM_PROMPTS = ['You are a helpful assistant.', 'You are a support agent. Answer in two sentences at most.'];
const FILLINGS_PER_TOPIC = 24;
const POPULARITY_EXPONENT = 0.9;
/** Every so many of the most asked questions, one is volatile. */
const VOLATILE_SPACING = 5;
const SECONDS_BETWEEN_REQUESTS = 1;
const SECONDS_AN_ANSWER_LASTS = 300;
const FOLLOW_UP_CHANCE = 0.25;
const MOST_TURNS = 4;
const DECORATION_CHANCE = 0.2;
/** `{city}`, and `{city2}` for another city. */
const SLOT = /\{([a-z]+)\d?\}/g;

/** Ways to say one thing, the most usual first. */
type Wordings = string[];

interface Script {
  /** A value lists its spellings, as in `5|five`. */
  slots: Record<string, string[]>;
  topics: Wordings[];
  volatileTopics: Wordings[];
  followUps: Wordings[];
}

/** A topic with its slots filled. These alone make the key, so no wording can influence a label. */
interface Question {
  key: string;
  wordings: Wordings;
  values: Map<string, string>;
  volatile: boolean;
}

const DECORATIONS: ((text: string) => string)[] = [
  (text) => text.replace(/[?.]$/, '').replace(/^./, (first) => first.toLowerCase()),
  (text) => `Hi! ${text}`,
  (text) => `${text} Thanks!`,
];

function questionsOn(wordings: Wordings, volatile: boolean, { slots }: Script, random: Random): Question[] {
  const template = wordings[0] as string;
  const byKey = new Map<string, Question>();
  for (let filling = 0; filling < FILLINGS_PER_TOPIC; filling++) {
    const values = new Map<string, string>();
    for (const [slot, name = ''] of template.matchAll(SLOT)) {
      values.set(slot, random.pick((slots[name] ?? []).filter((value) => ![...values.values()].includes(value))));
    }
    const key = template.replace(SLOT, (slot) => values.get(slot)?.split('|')[0] ?? slot);
    byKey.set(key, { key, wordings, values, volatile });
  }
  return [...byKey.values()];
}

function byPopularity(script: Script, random: Random): Question[] {
  const on = (topics: Wordings[], volatile: boolean): Question[] =>
    random.shuffled(topics.flatMap((wordings) => questionsOn(wordings, volatile, script, random)));
  const ranked = on(script.topics, false);
  for (const [at, question] of on(script.volatileTopics, true).entries()) {
    ranked.splice(1 + at * VOLATILE_SPACING, 0, question);
  }
  return ranked;
}

function word({ wordings, values }: Pick<Question, 'wordings' | 'values'>, random: Random): string {
  const spell = (slot: string): string => random.zipf((values.get(slot) ?? slot).split('|'), 2)();
  const text = random.zipf(wordings)().replace(SLOT, spell);
  return random.chance(DECORATION_CHANCE) ? random.pick(DECORATIONS)(text) : text;
}

/** Conversations of several tenants under several system prompts, with Zipf-distributed questions. */
export function generateTraffic(size: number, seed: number): Traffic {
  const script: Script = JSON.parse(readFileSync(packagePath('data', 'traffic.json'), 'utf8'));
  const random = new Random(seed);
  const nextQuestion = random.zipf(byPopularity(script, random), POPULARITY_EXPONENT);
  const nextFollowUp = random.zipf(script.followUps);
  const nextTenant = random.zipf(TENANTS, 1.5);
  const nextSystem = random.zipf(SYSTEM_PROMPTS, 2);
  const requests: Sent[] = [];

  while (requests.length < size) {
    const [tenant, system, question] = [nextTenant(), nextSystem(), nextQuestion()];
    // Tenant and system prompt are in the key, so a leak between scopes would show as a false hit.
    let key = `${tenant} / ${SYSTEM_PROMPTS.indexOf(system) + 1} / ${question.key}`;
    let messages = [
      { role: 'system', content: system },
      { role: 'user', content: word(question, random) },
    ];
    for (let turn = 1; turn <= MOST_TURNS && requests.length < size; turn++) {
      const seconds = requests.length * SECONDS_BETWEEN_REQUESTS;
      const revision = question.volatile ? String(Math.floor(seconds / SECONDS_AN_ANSWER_LASTS)) : undefined;
      requests.push(sentOf({ tenant, model: '', body: { messages }, seconds, label: { key, revision } }));
      if (!random.chance(FOLLOW_UP_CHANCE)) break;

      const wordings = nextFollowUp();
      messages = [
        ...messages,
        { role: 'assistant', content: `Answer ${revision ?? 0} to ${key}` },
        { role: 'user', content: word({ wordings, values: new Map() }, random) },
      ];
      key = `${key} / ${wordings[0]}`;
    }
  }
  return { source: `generated traffic (seed ${seed})`, requests };
}
