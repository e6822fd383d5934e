import { isObject, type JsonObject, parseJsonOrUndefined } from '../core/json.js';
import type { Request } from '../core/request.js';

const JSON_TYPES: readonly unknown[] = ['json', 'json_object', 'json_schema'];
/** llama.cpp and its kin take this to mean "pick one at random". */
const NO_SEED = -1;

const member = (value: unknown, name: string): unknown => (isObject(value) ? value[name] : undefined);

/** Some servers take a schema as JSON text. */
function withSchema(schema: unknown): Request['format'] {
  const parsed = typeof schema === 'string' ? parseJsonOrUndefined(schema) : schema;
  return isObject(parsed) ? { schema: parsed } : {};
}

function readFormat(settings: JsonObject): Request['format'] {
  // Chat, the AI SDK, Responses, and Messages in two spellings.
  const typed = [
    settings.response_format,
    settings.responseFormat,
    member(settings.text, 'format'),
    member(settings.output_config, 'format'),
    settings.output_format,
  ].find((format) => JSON_TYPES.includes(member(format, 'type')));
  // vLLM in two spellings, NVIDIA NIM, llama.cpp and Ollama.
  const schema =
    settings.guided_json ??
    member(settings.structured_outputs, 'json') ??
    member(settings.nvext, 'guided_json') ??
    settings.json_schema ??
    (isObject(settings.format) ? settings.format : undefined);
  if (isObject(typed)) return withSchema(member(typed.json_schema, 'schema') ?? typed.schema ?? typed.value ?? schema);
  if (schema) return withSchema(schema);
  return settings.format === 'json' || member(settings.structured_outputs, 'json_object') ? {} : undefined;
}

/** How the answer is to be sampled and shaped, from a request's body or a framework's settings. */
export function readGeneration(settings: JsonObject): Pick<Request, 'temperature' | 'seeded' | 'format'> {
  const seed = settings.seed ?? settings.random_seed;
  return {
    temperature: typeof settings.temperature === 'number' ? settings.temperature : undefined,
    seeded: typeof seed === 'number' && seed !== NO_SEED,
    format: readFormat(settings),
  };
}
