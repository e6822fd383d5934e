import { type JsonObject, objectsIn } from '../../core/json.js';
import { type StreamEvent, typedEvent } from '../events.js';

type Step = [type: string, fields: JsonObject];

/** The events that carry one text: all of it as a delta, then the whole again. */
function textSteps(prefix: string, field: string, text: unknown, address: JsonObject): Step[] {
  return [
    [`${prefix}.delta`, { ...address, delta: text }],
    [`${prefix}.done`, { ...address, [field]: text }],
  ];
}

function partSteps(part: JsonObject, address: JsonObject): Step[] {
  const field = part.type === 'refusal' ? 'refusal' : 'text';
  const isOutput = part.type === 'output_text';
  const empty = { ...part, [field]: '', ...(isOutput && { annotations: [], logprobs: [] }) };
  const textAddress = isOutput ? { ...address, logprobs: part.logprobs ?? [] } : address;
  const annotations = objectsIn(part.annotations).map(
    (annotation, at): Step => ['output_text.annotation.added', { ...address, annotation_index: at, annotation }],
  );
  return [
    ['content_part.added', { ...address, part: empty }],
    ...textSteps(String(part.type), field, part[field], textAddress).toSpliced(1, 0, ...annotations),
    ['content_part.done', { ...address, part }],
  ];
}

function summarySteps(part: JsonObject, address: JsonObject): Step[] {
  return [
    ['reasoning_summary_part.added', { ...address, part: { ...part, text: '' } }],
    ...textSteps('reasoning_summary_text', 'text', part.text, address),
    ['reasoning_summary_part.done', { ...address, part }],
  ];
}

function itemSteps(item: JsonObject, position: number): Step[] {
  const address = { item_id: item.id, output_index: position };
  const empty = { ...item };
  for (const list of ['content', 'summary']) if (Array.isArray(item[list])) empty[list] = [];
  for (const text of ['arguments', 'input']) if (typeof item[text] === 'string') empty[text] = '';
  if (item.status) empty.status = 'in_progress';
  return [
    ['output_item.added', { output_index: position, item: empty }],
    ...objectsIn(item.summary).flatMap((part, at) => summarySteps(part, { ...address, summary_index: at })),
    ...objectsIn(item.content).flatMap((part, at) => partSteps(part, { ...address, content_index: at })),
    ...(item.type === 'function_call'
      ? textSteps('function_call_arguments', 'arguments', item.arguments, { ...address, name: item.name })
      : []),
    ...(item.type === 'custom_tool_call' ? textSteps('custom_tool_call_input', 'input', item.input, address) : []),
    ['output_item.done', { output_index: position, item }],
  ];
}

export function eventsOf(response: JsonObject): StreamEvent[] {
  const started = { ...response, status: 'in_progress', output: [], usage: null };
  const ending = response.status === 'completed' || response.status === 'failed' ? response.status : 'incomplete';
  const steps: Step[] = [
    ['created', { response: started }],
    ['in_progress', { response: started }],
    ...objectsIn(response.output).flatMap(itemSteps),
    [ending, { response }],
  ];
  return steps.map(([type, fields], at) => typedEvent(`response.${type}`, { ...fields, sequence_number: at }));
}
