import { canonicalJson, parseJsonOrUndefined } from '../core/json.js';
import type { ReplyText } from '../core/reply-text.js';
import type { Gate } from '../gate/gate.js';
import { compareProse, type Exchange, type Finding, type Pause } from './prose.js';

/** One spelling of a JSON object or list, fenced or not; nothing for any other text. */
function asData(text: string): string | undefined {
  const bare = text.trim().replace(/^```(?:json)?\n([\s\S]*)```$/, '$1');
  const value = parseJsonOrUndefined(bare);
  if (typeof value !== 'object' || value === null) return undefined;
  try {
    return canonicalJson(value);
  } catch {
    // It holds a number too large to have been read exactly.
    return bare;
  }
}

/** Calls that are made together have no order. */
const callsKey = ({ calls }: ReplyText): string =>
  JSON.stringify(calls.map((call) => JSON.stringify([call.name, asData(call.arguments) ?? call.arguments])).sort());

const exactly = (same: boolean, what: string): Finding =>
  same ? { agreement: 'same', why: `the same ${what}` } : { agreement: 'different', why: `other ${what}` };

/** Tool calls and JSON are compared exactly. Only prose can leave it unsure. */
export async function compareAnswers(
  gate: Gate,
  cached: Exchange<ReplyText>,
  fresh: Exchange<ReplyText>,
  pause: Pause,
): Promise<Finding> {
  const [a, b] = [cached.answer, fresh.answer];
  if (a.calls.length + b.calls.length > 0) return exactly(callsKey(a) === callsKey(b), 'tool calls');
  const [dataA, dataB] = [asData(a.text), asData(b.text)];
  if (dataA !== undefined || dataB !== undefined) return exactly(dataA === dataB, 'JSON');
  return compareProse(gate, { ...cached, answer: a.text }, { ...fresh, answer: b.text }, pause);
}
