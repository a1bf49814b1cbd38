"""Seeded property tests of how llm-gen and llm-judge read replies.

usage: properties.py PROPERTY SEED
"""

import json
import os
import sys
import threading
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[1] / name) for name in ("fakes", "helpers")]
import model
from seeded import main, run, text


def ask(replies, tool="llm-gen", **fields):
    server = model.start(os.devnull, replies)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    return run([tool, "--base-url", url, "--retries", "0"], [{"task": "t", **fields}] * len(replies))[1]


def event_stream(rng, content):
    end = rng.choice(["\n", "\r\n", "\r"])
    lines = []
    while content:
        size = rng.randint(1, 20)
        event = {"choices": [{"delta": {"content": content[:size]}}]}
        content = content[size:]
        spelled = json.dumps(event, ensure_ascii=False, indent=rng.choice([None, 0]))
        lines += [rng.choice(["data:", "data: "]) + line for line in spelled.split("\n")]
        lines += rng.choice([[""], [": keep alive", ""], ["", "event: message"]])
    return end.join([*lines, "", "data: [DONE]", "", ""])


def a_stream_gives_the_code_however_it_is_cut(rng):
    codes = ["x = " + repr(text(rng)) + "\n" for _ in range(100)]
    spellings = [lambda c: json.dumps({"code": c}), lambda c: f"So:\n```python\n{c}```\nDone."]
    bodies = [event_stream(rng, rng.choice(spellings)(code)) for code in codes]
    records = ask(["HTTP " + json.dumps({"status": 200, "body": body}) for body in bodies])
    assert [record["files"][0]["text"] for record in records] == codes


def any_reply_gives_a_program_or_an_error(rng):
    parts = ["```", "```python\n", "\n", "import a (", "<think>", "</think>", '{"code":', '"x"', "}"]
    parts += ["x = 1", "> ", "- ", "    ", '"""', "\\", "#", "\0", "é", "data: ", '{"choices":[']
    replies = [text(rng, 12, parts) for _ in range(200)]
    replies += ["HTTP " + json.dumps({"status": 200, "body": body}) for body in replies[:100]]
    records = ask(list(replies))
    assert len(records) == len(replies)
    assert all(("error" in record) != ("solution" in record) for record in records)


def a_program_is_read_whole_whatever_its_strings_hold(rng):
    lines = ["```", "```python", "```sh", "~~~", "<think>", "</think>", '{"code": "x = 1"}', "", "It's so."]
    lines += ["  ```", "# ```", "import a"]
    forms = {
        "python": ["x = " + quotes + "\n%s\n" + quotes + "\n" for quotes in ('"' * 3, "'" * 3)],
        "shell": ["cat <<'END'\n%s\nEND\n"],
        "javascript": ["let x = 1; /*\n%s\n*/\n"],
        "c": ["int x; /*\n%s\n*/\n"],
    }
    befores = ["", "Here it is:\n", "<think>\n```\nx = 0\n</think>\n", "Okay. `x`\n</think>\n\n"]
    afters = ["", "\nThat's all.", "\n</think>", "\nOutput:\n```text\nx = 1\n```\n"]
    for language, spans in forms.items():
        codes = [rng.choice(spans) % "\n".join(rng.choices(lines, k=rng.randint(1, 6))) for _ in range(60)]
        spellings = [
            [f"```{language}\n{code}```", f"~~~~\n{code}~~~~", json.dumps({"imports": "", "code": code})]
            for code in codes
        ]
        replies = [rng.choice(befores) + rng.choice(each) + rng.choice(afters) for each in spellings]
        for code, reply, record in zip(codes, replies, ask(list(replies), language=language), strict=True):
            assert record.get("solution", {}).get("code") == code, (reply, record)


def no_verdict_is_finish_beside_a_retry(rng):
    parts = ['{"decision": "finish"}', "\n", "```json\n", "```", '"', "{", "}", '{"a": ', "So: ", "'", "\\"]
    retries = ['{"decision": "retry"}', "{'decision': 'retry'}", "**Decision**: retry", '"decision": false']
    replies = [text(rng, 4, parts) + rng.choice(retries) + text(rng, 4, parts) for _ in range(300)]
    records = ask([*replies, parts[0]], "llm-judge", result={"exit_code": 0})
    assert [record["verdict"]["decision"] for record in records] == ["retry"] * len(replies) + ["finish"]


if __name__ == "__main__":
    main(globals())
