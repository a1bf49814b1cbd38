"""Holds our default models, our requests and our fake model server against the vendors' SDKs.

usage: model_sdks.py listed PROVIDER MODEL...   fails unless the SDK lists each, with no end announced
       model_sdks.py repeat PROVIDER PORT LOG   sends the log's last request again, through the SDK
"""

import json
import re
import sys
import typing
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # -I leaves it out

from drive import confine, same


def literals(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return set(typing.get_args(annotation))
    return {name for part in typing.get_args(annotation) for name in literals(part)}


def current_models(provider):
    match provider:
        case "openai":
            module = import_module("openai.types.shared.chat_model")
            # Only the docstring says which of the listed models are ending.
            ending = Path(module.__file__).read_text().split("Deprecated values:")[1]
            return literals(module.ChatModel) - set(re.findall(r'"([^"\n]+)"', ending))
        case "anthropic":
            ending = import_module("anthropic._data.deprecated_models").DEPRECATED_MODELS
            return literals(import_module("anthropic.types").Model) - set(ending)
        case "gemini":
            return literals(import_module("google.genai._gaos.types.interactions.model").Model)
        case "groq":
            params = import_module("groq.types.chat.completion_create_params").CompletionCreateParams
            return literals(typing.get_type_hints(params)["model"])


def client_of(sdk, base, key):
    return sdk(base_url=base, api_key=key, max_retries=0, _strict_response_validation=True)


def ask_chat_completions(client, body):
    reply = client.chat.completions.create(**body)
    if not body.get("stream"):
        return reply.choices[0].message.content
    return "".join(chunk.choices[0].delta.content or "" for chunk in reply if chunk.choices)


def ask_anthropic(client, body):
    if body.pop("stream", False):
        with client.messages.stream(**body) as stream:
            message = stream.get_final_message()
    else:
        message = client.messages.create(**body)
    same(message.usage.output_tokens, 5)
    block = message.content[-1]
    return json.dumps(block.input) if block.type == "tool_use" else block.text


def ask(provider, origin, key, body):
    """Each SDK refuses a field that its API lacks."""
    match provider:
        case "openai":
            return ask_chat_completions(client_of(import_module("openai").OpenAI, f"{origin}/v1", key), body)
        case "groq":
            return ask_chat_completions(client_of(import_module("groq").Groq, origin, key), body)
        case "anthropic":
            return ask_anthropic(client_of(import_module("anthropic").Anthropic, origin, key), body)


def last_request(log):
    request = json.loads(Path(log).read_text().splitlines()[-1])
    headers = {name.lower(): value for name, value in request["headers"].items()}
    return request["path"], headers["authorization"], headers.get("anthropic-version"), request["body"]


def repeat(provider, port, log):
    confine(int(port))
    ours = last_request(log)
    print(ask(provider, f"http://127.0.0.1:{port}", ours[1].removeprefix("Bearer "), dict(ours[3])))
    for theirs, wanted in zip(last_request(log), ours, strict=True):
        same(theirs, wanted)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["listed", provider, *models]:
            missing = set(models) - current_models(provider)
            sys.exit(f"the SDK does not list {missing} as current" if missing else 0)
        case ["repeat", provider, port, log]:
            repeat(provider, port, log)
        case _:
            sys.exit(__doc__)
