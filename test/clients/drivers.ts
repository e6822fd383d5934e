// Each client library as `(url, fetch) => (prompt) => text`, changed in nothing but its base URL.
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { ChatOpenAI } from '@langchain/openai';
import { generateText, streamText } from 'ai';
import EarlyAnthropic from 'anthropic-sdk-0';
import OpenAI, { AzureOpenAI } from 'openai';

const apiKey = 'sk-test';
const model = 'gpt-4o-mini';
const turns = (content) => [{ role: 'user', content }];

async function joined(stream, pieceOf) {
  let text = '';
  for await (const event of await stream) text += pieceOf(event) || '';
  return text;
}

const openai = (call) => (url, fetch) => (prompt) =>
  call(new OpenAI({ baseURL: `${url}/v1`, apiKey, fetch, maxRetries: 0 }), prompt);
const chatBody = (prompt) => ({ model, messages: turns(prompt) });
const responsesBody = (input) => ({ model, input, store: false });
const contentOf = (completion) => completion.choices[0].message.content;

function anthropicDrivers(version, Client) {
  const driver = (call) => (baseURL, fetch) => (prompt) =>
    call(new Client({ baseURL, apiKey, fetch, maxRetries: 0 }), {
      model: 'claude-test',
      max_tokens: 200,
      messages: turns(prompt),
    });
  return {
    [`anthropic ${version}`]: driver(async (client, body) => (await client.messages.create(body)).content[0].text),
    [`anthropic ${version} beta`]: driver(
      async (client, body) => (await client.beta.messages.create(body)).content[0].text,
    ),
    [`anthropic ${version}, iterated`]: driver((client, body) =>
      joined(client.messages.create({ ...body, stream: true }), (event) => event.delta?.text),
    ),
    [`anthropic ${version}, .stream()`]: driver((client, body) => client.messages.stream(body).finalText()),
  };
}

function vercelDrivers(api) {
  const callOf = (url, fetch, prompt) => ({
    model: createOpenAI({ baseURL: `${url}/v1`, apiKey, fetch })[api](model),
    prompt,
    maxRetries: 0,
    providerOptions: api === 'responses' ? { openai: { store: false } } : {},
  });
  return {
    [`AI SDK ${api}`]: (url, fetch) => async (prompt) => (await generateText(callOf(url, fetch, prompt))).text,
    [`AI SDK ${api}, streamText`]: (url, fetch) => (prompt) =>
      joined(streamText(callOf(url, fetch, prompt)).textStream, (piece) => piece),
  };
}

const langchain = (call) => (url, fetch) => (prompt) =>
  call(new ChatOpenAI({ model, apiKey, maxRetries: 0, configuration: { baseURL: `${url}/v1`, fetch } }), prompt);

export const DRIVERS = {
  'openai chat': openai(async (client, prompt) => contentOf(await client.chat.completions.create(chatBody(prompt)))),
  'openai chat, iterated': openai((client, prompt) =>
    joined(
      client.chat.completions.create({ ...chatBody(prompt), stream: true }),
      (chunk) => chunk.choices[0].delta.content,
    ),
  ),
  'openai chat, .stream()': openai((client, prompt) => client.chat.completions.stream(chatBody(prompt)).finalContent()),
  'openai responses': openai(
    async (client, prompt) => (await client.responses.create(responsesBody(prompt))).output_text,
  ),
  'openai responses, iterated': openai((client, prompt) =>
    joined(client.responses.create({ ...responsesBody(prompt), stream: true }), (event) => event.delta),
  ),
  'openai responses, .stream()': openai(
    async (client, prompt) =>
      (await client.responses.stream(responsesBody(prompt)).finalResponse()).output[0].content[0].text,
  ),
  'openai on Azure': (endpoint, fetch) => async (prompt) => {
    const client = new AzureOpenAI({ endpoint, apiKey, apiVersion: '2025-04-01-preview', fetch, maxRetries: 0 });
    return contentOf(await client.chat.completions.create(chatBody(prompt)));
  },
  ...anthropicDrivers('1', Anthropic),
  ...anthropicDrivers('0', EarlyAnthropic),
  ...vercelDrivers('chat'),
  ...vercelDrivers('responses'),
  LangChain: langchain(async (chat, prompt) => (await chat.invoke(prompt)).text),
  'LangChain, .stream()': langchain((chat, prompt) => joined(chat.stream(prompt), (chunk) => chunk.text)),
};
