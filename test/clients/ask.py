"""Asks each prompt through Python's openai package, and prints what came back as JSON."""

import json
import sys

from openai import OpenAI

base_url, way, *prompts = sys.argv[1:]
client = OpenAI(base_url=base_url, api_key="sk-test", max_retries=0)


def ask(prompt):
    if way == "responses":
        raw = client.responses.with_raw_response.create(model="test", input=prompt, store=False)
        return raw, raw.parse().output_text
    messages = [{"role": "user", "content": prompt}]
    raw = client.chat.completions.with_raw_response.create(model="test", messages=messages, stream=way == "stream")
    if way == "stream":
        return raw, "".join(chunk.choices[0].delta.content or "" for chunk in raw.parse())
    return raw, raw.parse().choices[0].message.content


replies = [ask(prompt) for prompt in prompts]
print(json.dumps([[f"{raw.headers['x-cache']} {raw.headers['x-cache-reason']}", text] for raw, text in replies]))
