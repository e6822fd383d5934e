import { isObject, type JsonObject, parseJsonOrUndefined } from '../../core/json.js';

/** A JSON string, a name at the top level, or what LangChain writes for a function. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|(^|,)([^,:"{}[\]]+):|undefined/g;
const MODEL_FIELDS = ['model', 'model_name', 'modelName', 'model_id', 'modelId'];
/** What `AzureChatOpenAI` reports for every deployment, unless it is given a `model` as well. */
const AZURE_PLACEHOLDER = 'gpt-3.5-turbo';

/** LangChain describes a model and its call to a cache as `name:JSON,name:JSON`. */
export function readLlmKey(llmKey: string): JsonObject {
  const members = llmKey.replace(TOKEN, (token, comma: string, name: string | undefined) => {
    if (name !== undefined) return `${comma}${JSON.stringify(name)}:`;
    return token === 'undefined' ? 'null' : token;
  });
  const settings = parseJsonOrUndefined(`{${members}}`);
  return isObject(settings) ? settings : {};
}

/** Nothing for Ollama, Gemini, Groq, Mistral and others, whose every model has the same key. */
export function modelIn(settings: JsonObject): string | undefined {
  const model = MODEL_FIELDS.map((field) => settings[field]).find((name): name is string => typeof name === 'string');
  return settings._type === 'azure_openai' && model === AZURE_PLACEHOLDER ? undefined : model || undefined;
}
