const ACTIONS = `export delete archive rename share print duplicate restore import lock
  resize sign approve tag merge schedule annotate preview hide pin`;
const THINGS = `invoice report contract template folder dashboard playlist photo calendar receipt
  budget survey contact message project spreadsheet presentation recording comment ticket
  quote timesheet payslip newsletter checklist`;
const PLACES = [
  'in the mobile app',
  'on the website',
  'from the command line',
  'with a guest account',
  'on a shared computer',
  'during the free trial',
  'as an administrator',
  'with a screen reader',
  'on a tablet',
  'in the desktop client',
];

const SYSTEM_PROMPT =
  'You are the support assistant of an office suite. Answer briefly, in plain language, with numbered steps. ' +
  'Ask for details if the question is unclear, and never make up the name of a feature.';

export interface Question {
  task: string;
  stored: string;
  reworded: string;
}

/** 5,000 questions in one scope. Each has dozens of near misses among the others. */
export const QUESTIONS: Question[] = PLACES.flatMap((place) =>
  ACTIONS.split(/\s+/).flatMap((action) =>
    THINGS.split(/\s+/).map((thing) => ({
      task: `${action} my ${thing} ${place}`,
      stored: `How do I ${action} my ${thing} ${place}?`,
      reworded: `Hi, how do I ${action} my ${thing} ${place}, please?`,
    })),
  ),
);

export const API_KEY = 'sk-benchmark';
export const MODEL = 'gpt-4o-mini';
export const CHAT_PATH = '/v1/chat/completions';

export function requestBody(question: string, more: object = {}): string {
  const messages = [
    { role: 'system', content: SYSTEM_PROMPT },
    { role: 'user', content: question },
  ];
  return JSON.stringify({ model: MODEL, messages, ...more });
}
