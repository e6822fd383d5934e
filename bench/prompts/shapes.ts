const PARAGRAPHS = [
  'The pump must stand on a level floor, at least 30 cm from any wall. When the green light is on, the motor is ready. Do not open the housing while it runs, and please keep the current price list with this manual.',
  'Filters are replaced every 400 hours, or sooner where the water is hard. A blocked filter raises the pressure, and the controller then shows error E12 until the filter has been changed and the counter reset.',
  'The warranty lasts two years from delivery. It covers parts and labour, but not damage from frost, from running dry, or from repairs made by anyone other than an approved dealer in the country of sale.',
];

/** About 3,000 words, far past any embedder's window. */
export const MANUAL = Array.from({ length: 78 }, (_, at) => `${at + 1}. ${PARAGRAPHS[at % 3]}`).join('\n\n');

const FAQ = 'Q: Is it loud?\nA: No.\n\nQ: How many are left in stock today?\nA: Ask your dealer.';
const CODE =
  '```js\n// Why is this needed?\nsearch({\n  query: text,\n  limit: items.reduce((sum, item) => sum + item.size, 0),\n});\n```';

/** Ways in which applications put a question beside a document. */
export const SHAPES: Record<string, (question: string) => string> = {
  'question last': (question) => `${MANUAL}\n\n${question}`,
  'question first': (question) => `${question}\n\n${MANUAL}`,
  'on the next line': (question) => `${MANUAL}\n${question}`,
  'on the same line': (question) => `${MANUAL.replaceAll('\n\n', ' ')} ${question}`,
  'Windows line ends': (question) => `${MANUAL.replaceAll('\n', '\r\n')}\r\n\r\n${question}\r\n`,
  'instructions after it': (question) => `${MANUAL}\n\n${question}\n\nAnswer in one sentence.\nCite your sources.`,
  'preamble before it': (question) => `You are a support agent.\n\n${question}\n\nContext:\n${MANUAL}`,
  'labelled, last': (question) =>
    `Use the context to answer the question:\n\n${MANUAL}\n\nQuestion: ${question}\nHelpful Answer:`,
  'labelled, first': (question) => `Be brief.\nQuestion: ${question} \nContext: ${MANUAL} \nAnswer:`,
  'labelled, on one line': (question) => `Context: ${MANUAL.replaceAll('\n\n', ' ')} Question: ${question} Answer:`,
  'labelled in German': (question) => `Kontext:\n${MANUAL}\n\nFrage: ${question}\nAntwort:`,
  'after an instruction on its line': (question) => `${MANUAL}\n\nAnswer from the text above: ${question}`,
  'Markdown headings': (question) => `## Context\n${MANUAL}\n\n## Question\n${question}\n\n## Format\nPlain text.`,
  'XML tags': (question) => `<document>\n${MANUAL}\n</document>\n<question>\n${question}\n</question>\nQuote first.`,
  'XML tags, question first': (question) => `<user_query>${question}</user_query>\n<docs>${MANUAL}</docs>`,
  'after a tagged document': (question) => `<document>\n${MANUAL}\n</document>\n${question}`,
  JSON: (question) => JSON.stringify({ question, context: MANUAL }),
  'after an FAQ': (question) => `${MANUAL}\n\n${FAQ}\n\n${question}`,
  'after examples': (question) => `${MANUAL}\n\n${FAQ}\n\nQ: ${question}\nA:`,
  transcript: (question) => `${MANUAL}\n\nUser: Hello\nAssistant: Hello!\nUser: ${question}\nAssistant:`,
  'after code': (question) => `${MANUAL}\n\n${CODE}\n${question}`,
  'before code': (question) => `${question}\n${CODE.repeat(4).replaceAll('``````', '```\n```')}`,
};
