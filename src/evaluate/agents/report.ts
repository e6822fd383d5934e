import { percent } from '../report/format.js';
import { type Block, bars, type Cell, heading, note, type Report, table } from '../report/model.js';
import { rate } from '../statistics.js';
import type { AgentEvaluation, Comparison, RuleResult } from './evaluate.js';
import type { RunsResult } from './recorded-runs.js';
import type { Score } from './score.js';

const DEFINITIONS =
  'A replay is right only if its tools and arguments are. A false negative is a miss where the model had made the ' +
  'same read decision before, at the same step; every other miss is a true negative. The false-positive rate is ' +
  'FP / (FP + TN). "unanimous" is the decyra preset, which here too never replays a write or serves prose by vote.';

function confusion({ rules }: Comparison, part: 'exact' | 'nonExact'): Block {
  const rowOf = ({ rule, [part]: score }: RuleResult): Cell[] => {
    const { truePositives, falsePositives, falseNegatives, trueNegatives, falsePositiveRate, precision, recall, f1 } =
      score;
    return [
      rule,
      truePositives,
      falsePositives,
      falseNegatives,
      trueNegatives,
      falsePositiveRate,
      precision,
      recall,
      f1,
    ];
  };
  return table(['Rule', 'TP', 'FP', 'FN', 'TN', 'False-positive rate', 'Precision', 'Recall', 'F1'], rules.map(rowOf));
}

function breakdown({ rules }: Comparison, part: 'byCategory' | 'byRound', title: string): Block {
  const groups = Object.keys(rules[0]?.[part] ?? {});
  const cell = (score: Score | undefined): Cell =>
    score ? `${score.truePositives}/${score.recall.n} right, ${score.falsePositives} wrong` : null;
  return table(
    [title, ...rules.map(({ rule }) => rule)],
    groups.map((group) => [group, ...rules.map((rule) => cell(rule[part][group]))]),
  );
}

function trading({ trading: comparison, model, seed }: AgentEvaluation): Block[] {
  const { conversations, decisions, rules } = comparison;
  const upstream =
    model === null
      ? 'The upstream is a scripted oracle, not a model: it never errs, also under a guide, and tokens are estimated from length.'
      : `The upstream is ${model}, and its own decisions are taken as right.`;
  const savings = ({ rule, all, nonExact, guidedCalls, externalWritesReplayed }: RuleResult): Cell[] => [
    rule,
    percent(all.tokensSaved),
    percent(nonExact.tokensSaved),
    all.falsePositives,
    guidedCalls,
    externalWritesReplayed,
  ];
  return [
    note(`${conversations} generated conversations (seed ${seed}), ${decisions} decisions. ${upstream}`),
    note(DEFINITIONS),
    heading('Decisions: requests that are no exact repeat'),
    confusion(comparison, 'nonExact'),
    bars({
      title: 'Recall and precision without exact repeats',
      axis: { label: 'Share', percent: true },
      categories: rules.map(({ rule }) => rule),
      series: (['recall', 'precision'] as const).map((name) => ({
        name,
        values: rules.map(({ nonExact }) => nonExact[name]),
      })),
    }),
    breakdown(comparison, 'byCategory', 'Category'),
    breakdown(comparison, 'byRound', 'Round'),
    heading('Decisions: exact repeats'),
    confusion(comparison, 'exact'),
    heading('Tokens saved, net of recovery turns and guided calls'),
    table(
      ['Rule', 'All requests', 'No exact repeat', 'Recovery turns', 'Guided calls', 'External writes replayed'],
      rules.map(savings),
    ),
  ];
}

function realRequests({ real }: AgentEvaluation): Block[] {
  const rows = real.flatMap(({ name, rules }) =>
    rules.map(({ rule, nonExact: { truePositives, falsePositives, recall }, exact }): Cell[] => [
      name,
      rule,
      recall,
      rate(falsePositives, truePositives + falsePositives),
      exact.truePositives,
      exact.falsePositives,
    ]),
  );
  return [
    heading('Decisions: real requests'),
    note('The intent is the tool, the slots are its arguments, and the labels stand in for the model.'),
    table(['Set', 'Rule', 'Recall', 'Wrong, of the replays', 'Exact repeats right', 'Exact repeats wrong'], rows),
    note('Label noise is how often two requests that differ in filler words alone carry different labels.'),
    table(
      ['Set', 'Requests', 'Label noise'],
      real.map(({ name, conversations, labelNoise }) => [name, conversations, labelNoise]),
    ),
  ];
}

function recordedRuns(runs: RunsResult): Block[] {
  return [
    heading('Trajectories: recorded tau-bench runs'),
    note("A run's goal is the customer's first message, though the customer says more later."),
    table(
      ['', 'Runs or steps'],
      [
        ['L1', runs.L1],
        ['L2', runs.L2],
        ['Miss', runs.miss],
        ['L1 replays of other calls than the model made that time', runs.unlikeL1],
        ['Steps served under L2', runs.stepsServed],
        ['… after a divergence', runs.servedAfterDivergence],
        ['… with another result than the live one', runs.wrongResults],
        ['External writes replayed', runs.externalWritesReplayed],
      ],
    ),
  ];
}

export function agentsReport(evaluation: AgentEvaluation): Report {
  const pairs = evaluation.goalPairs.map(({ kind, effect, replayed }) => [
    kind,
    effect,
    kind === 'paraphrase' ? 'right' : 'wrong',
    replayed,
  ]);
  return {
    title: `Agents, with the embedder ${evaluation.embedder}`,
    blocks: [
      ...trading(evaluation),
      ...(evaluation.real.length > 0 ? realRequests(evaluation) : []),
      heading('Trajectories: model-labelled pairs of goals, each way round'),
      table(['Pairs', 'Declared as', 'A replay is', 'Replayed'], pairs),
      ...(evaluation.recordedRuns ? recordedRuns(evaluation.recordedRuns) : []),
    ],
  };
}
