"""Gives every example of one file to llm-gen or llm-judge, in batches, and compares the results.

usage: run.py FILE

An example starts with "=== TITLE | LANGUAGE | TASK", of which the last two may be left out. The
language "tests" asks for a test suite. The model's reply follows, and then one of these lines:
"--- program" and the program's text, "--- error CODE", "--- finish" or "--- retry".
"""

import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "fakes"))
import model

EXAMPLE = re.compile(r"^=== ([^\n]*)\n(.*?)\n^--- ([^\n]*)\n(.*?)(?=^=== |\Z)", re.MULTILINE | re.DOTALL)
RAN = {"solution": {"code": "print(1)"}, "result": {"status": "exited", "exit_code": 0}}


def examples(text):
    for head, reply, outcome, program in EXAMPLE.findall(text):
        title, language, task = (head.split(" | ") + ["", ""])[:3]
        record = {"task": task or "write add(a, b)"}
        if outcome in ("finish", "retry"):
            command, record = ("llm-judge",), {**record, **RAN}
        elif language == "tests":
            command = ("llm-gen", "--write-tests")
        else:
            command, record = ("llm-gen",), {**record, "language": language or "python"}
        yield command, {**record, "title": title, "expected": f"{outcome}\n{program}"}, reply


def outcome_of(record):
    if "error" in record:
        return f"error {record['error']['code']}\n"
    if "verdict" in record:
        return record["verdict"]["decision"] + "\n"
    return "program\n" + record["files"][0]["text"]


def ask(command, records, replies):
    server = model.start(os.devnull, replies)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    command = [*command, "--base-url", f"http://127.0.0.1:{server.server_port}", "--model", "m"]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    done = subprocess.run(command, input=lines.encode(), capture_output=True, check=False)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(results) == len(records), done.stderr[-2000:]
    return results


def main(path):
    text = Path(path).read_text()
    found, wrong = list(examples(text)), 0
    assert 0 < len(found) == text.count("\n=== "), "an example is malformed"
    for command in {each[0] for each in found}:
        _, records, replies = zip(*(each for each in found if each[0] == command))
        for result in ask(command, records, list(replies)):
            if outcome_of(result) != result["expected"]:
                print(f"=== {result['title']}\n--- {result['expected']}--- but got {outcome_of(result)}")
                wrong += 1
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
