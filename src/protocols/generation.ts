import { isObject, type JsonObject, objectsIn, parseJsonOrUndefined } from '../core/json.js';
import type { Request } from '../core/request.js';

const JSON_TYPES: readonly unknown[] = ['json', 'json_object', 'json_schema'];
const SCHEMA_TYPES: readonly unknown[] = ['object', 'array'];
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
  // vLLM in two spellings, NVIDIA NIM, llama.cpp, Gemini and Ollama.
  const schema =
    settings.guided_json ??
    member(settings.structured_outputs, 'json') ??
    member(settings.nvext, 'guided_json') ??
    settings.json_schema ??
    settings.responseJsonSchema ??
    (SCHEMA_TYPES.includes(member(settings.format, 'type')) ? settings.format : undefined);
  if (isObject(typed)) return withSchema(member(typed.json_schema, 'schema') ?? typed.schema ?? typed.value ?? schema);
  if (schema) return withSchema(schema);
  const anyJson = settings.format === 'json' || settings.responseMimeType === 'application/json';
  return anyJson || member(settings.structured_outputs, 'json_object') ? {} : undefined;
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

/** The names that a framework's settings give the end user, in OpenAI's or Anthropic's way. */
export function readEndUsers(settings: JsonObject): string[] {
  // The AI SDK has one object for each provider.
  const holders = [
    settings,
    ...objectsIn(isObject(settings.providerOptions) && Object.values(settings.providerOptions)),
  ];
  return holders
    .flatMap(({ user, safety_identifier, safetyIdentifier, metadata }) => [
      ...[user, safety_identifier, safetyIdentifier],
      ...[member(metadata, 'user_id'), member(metadata, 'userId')],
    ])
    .filter((name) => typeof name === 'string');
}
