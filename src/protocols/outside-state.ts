// Whether an answer depends on something that the request does not hold. The protocols, the adapters and the library
// all ask here.
import { isObject, type JsonObject, objectsIn } from '../core/json.js';

/** Models that search of their own accord: Perplexity's, Groq's systems, OpenAI's, and OpenRouter's `:online`. */
const SEARCH_MODEL =
  /(?:^|[/:._-])sonar(?:$|[:-])|(?:^|[/:])compound(?:$|-(?:beta|mini))|-search(?:$|[:@]|-preview|-api)|deep-?research|[:-]online(?:$|[:@])/i;
/** Stands for a prompt and settings that are kept, and edited, at OpenRouter. */
const PRESET_MODEL = /@preset\//;

/** Field names are compared in this form, so that `enable_search` and `enableSearch` are one. */
const plain = (name: string): string => name.replaceAll('_', '').toLowerCase();
const fields = (names: string): Set<string> => new Set(names.split(/\s+/).map(plain));

/** How providers are asked to look something up, or to run a tool of their own. */
const HOSTED_FIELDS = fields(`web_search web_search_options enable_search enable_web_search enable_web_scraping
  search_parameters search_options search_settings search_mode search_domain_filter search_recency_filter
  compound_custom data_sources plugins connectors mcp_servers google_search google_search_retrieval
  use_search_grounding url_context code_execution`);
const STATE_FIELDS = fields('preset previous_response_id');
/** Where clients and frameworks nest further settings. */
const NESTS = fields('settings extra_body model_kwargs venice_parameters google tools');

const ADDRESS = /^(?:[a-z][a-z\d+.-]{1,20}:\/\/|(?:file|assistant)-)/i;
const REMOTE_TYPES: readonly unknown[] = ['url', 'reference', 'file-url', 'image-url'];
/** A request nested more deeply than this has no attachment down there. */
const DEEPEST = 8;

export type OutsideState = 'hosted_tool' | 'server_state';

/** An empty object switches a feature on, with its defaults. */
function isOn(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return Boolean(value) && value !== 'off' && !(isObject(value) && (value.enable === false || value.mode === 'off'));
}

function inModel(model: unknown): OutsideState | undefined {
  if (typeof model !== 'string') return undefined;
  if (SEARCH_MODEL.test(model)) return 'hosted_tool';
  return PRESET_MODEL.test(model) ? 'server_state' : undefined;
}

function inAny(
  list: readonly unknown[],
  find: (member: unknown) => OutsideState | undefined,
): OutsideState | undefined {
  return list.map(find).find(Boolean);
}

function inSettings(settings: unknown, depth: number): OutsideState | undefined {
  if (depth > DEEPEST) return undefined;
  const nested = (inner: unknown): OutsideState | undefined => inSettings(inner, depth + 1);
  if (Array.isArray(settings)) return inAny(settings, nested);
  if (!isObject(settings)) return undefined;
  for (const [spelling, value] of Object.entries(settings)) {
    if (!isOn(value)) continue;
    const name = plain(spelling);
    if (HOSTED_FIELDS.has(name)) return 'hosted_tool';
    if (STATE_FIELDS.has(name)) return 'server_state';
    let found: OutsideState | undefined;
    if (NESTS.has(name)) found = nested(value);
    // The AI SDK has one object for each provider.
    else if (name === 'provideroptions' && isObject(value)) found = nested(Object.values(value));
    // A gateway may fall back on any of these.
    else if (name === 'models' && Array.isArray(value)) found = inAny(value, inModel);
    if (found) return found;
  }
  return undefined;
}

/**
 * Why the answers of this model, under these settings, must not be cached. `settings` is a request's body, a
 * framework's call options, or a library request's `context`.
 */
export function outsideState(model: unknown, settings: unknown): OutsideState | undefined {
  return inModel(model) ?? inSettings(settings, 0);
}

function pointsElsewhere(field: string, value: unknown): boolean {
  if (field === 'file_id' || field === 'fileId') return Boolean(value);
  if (field.endsWith('_url') || field === 'file_uri') {
    const link = isObject(value) ? value.url : value;
    return typeof link === 'string' && !link.startsWith('data:');
  }
  // These hold the bytes themselves, but some providers take an address or a file's id in their place.
  const holdsBytes = field === 'file_data' || field === 'data';
  return holdsBytes && (value instanceof URL || (typeof value === 'string' && ADDRESS.test(value)));
}

function innerParts({ type, content, output, source, file, input_audio, data, value }: JsonObject): unknown[] {
  // Only under the type `content` does a tool's result hold parts. Otherwise it is the tool's own JSON.
  return [content, output, source, file, input_audio, data, type === 'content' && value].flat();
}

/** Whether these messages attach a file by address or id, which can change while the request stays the same. */
export function holdsRemoteFile(parts: unknown, depth = 0): boolean {
  return objectsIn(parts).some((part) => {
    if (REMOTE_TYPES.includes(part.type)) return true;
    // The text of a plain document may well begin with an address.
    if (part.type === 'text' || part.type === 'input_text') return false;
    for (const field in part) if (pointsElsewhere(field, part[field])) return true;
    return depth < DEEPEST && typeof part.content !== 'string' && holdsRemoteFile(innerParts(part), depth + 1);
  });
}
