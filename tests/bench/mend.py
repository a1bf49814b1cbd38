"""Counts the small bugs that a real model mends through sbx-loop --repo, and through aider.

usage: llm-local -- python3 mend.py [sbx] [aider]

Each tool gets the task, the failing test's output and two tries. aider is also told which file has the
bug, and sends no map, to which a small model only says "Ok". It runs in a sandbox that can reach only
the model. Either tool's result is checked by sbx-check.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

# A module, its one function with the bug, the failing assertion, and the task.
BUGS = [
    ("dates", "def is_leap(year):\n    return year % 4 == 1 and (year % 100 != 0 or year % 400 == 0)",
     "is_leap(2024) and not is_leap(1900) and is_leap(2000)", "leap years are off by one"),
    ("stats", "def mean(values):\n    return sum(values) // len(values)",
     "mean([1, 2]) == 1.5", "the mean is rounded down"),
    ("words", "def count_words(text):\n    return len(text.split(' '))",
     "count_words('a  b') == 2 and count_words('') == 0", "double spaces are counted as words"),
    ("series", "def sum_to(n):\n    return sum(range(1, n))",
     "sum_to(4) == 10", "sum_to leaves out the last number"),
    ("limits", "def clamp(x, low, high):\n    return min(low, max(x, high))",
     "clamp(5, 0, 9) == 5 and clamp(-1, 0, 9) == 0 and clamp(12, 0, 9) == 9", "clamp gives wrong results"),
    ("units", "def to_fahrenheit(celsius):\n    return celsius * 5 / 9 + 32",
     "to_fahrenheit(100) == 212", "the conversion to Fahrenheit is wrong"),
    ("lists", "def last(items):\n    return items[len(items)]",
     "last([1, 2, 3]) == 3", "last crashes"),
    ("basket", "def add_item(item, basket=[]):\n    basket.append(item)\n    return basket",
     "add_item(1) == [1] and add_item(2) == [2]", "new baskets hold old items"),
    ("ranks", "def top(scores, n):\n    return sorted(scores)[:n]",
     "top([1, 9, 5], 2) == [9, 5]", "top returns the lowest scores"),
    ("texts", "def is_palindrome(text):\n    return text == text[::-1]",
     "is_palindrome('Level') and not is_palindrome('ab')", "palindromes should ignore case"),
]
CHECK = "python3 -m pytest -q --tb=short"
TRIES = 2
MAX_TOKENS = 400
AIDER = f"""git init -q && git add -A && git commit -qm first
echo "[{{name: openai/$MODEL, extra_params: {{max_tokens: {MAX_TOKENS}}}}}]" >~/.aider.model.settings.yml
for _ in $(seq {TRIES}); do
    failure=$({CHECK}) && break
    ~/aider/bin/aider --model "openai/$MODEL" --edit-format whole --yes-always --no-check-update --no-analytics \\
        --no-show-model-warnings --map-tokens 0 --no-auto-lint --no-auto-commits --no-stream \\
        --message "$2

$failure" "$1"
done"""


def run(*command, **options):
    return subprocess.run(command, check=False, text=True, stdout=subprocess.PIPE, **options)


def with_sbx(project, _, task):
    run("sbx-loop", "--repo", project, "--check", CHECK, f"--attempts={TRIES}", "--temperature=0",
        f"--max-tokens={MAX_TOKENS}", "--apply", task)


def with_aider(project, file, task):
    address = urlsplit(os.environ["OPENAI_BASE_URL"])
    variables = {"OPENAI_API_BASE": address.geturl(), "OPENAI_API_KEY": os.environ["OPENAI_API_KEY"],
                 "MODEL": os.environ["OPENAI_MODEL"], "LITELLM_LOCAL_MODEL_COST_MAP": "True", "no_proxy": "", "NO_PROXY": ""}
    box = run("sbx-create", "-n", "--allow", address.netloc, "--setup-net", "--setup",
              "python3 -m venv ~/aider && ~/aider/bin/pip -q install aider-chat").stdout
    run("sbx-put", f"{project}/.", input=box)
    done = run("sbx-exec", "--raw", "--timeout=20m", *(f"--env={name}={value}" for name, value in variables.items()),
               "--", "bash", "-c", AIDER, "bash", file, task, input=box)
    print(done.stdout, file=sys.stderr)
    Path(project, file).write_text(run("sbx-get", "--raw", file, input=box).stdout)
    run("sbx-delete", input=box)


def is_mended(tool, module, code, assertion, task):
    with tempfile.TemporaryDirectory() as project:
        Path(project, f"{module}.py").write_text(code + "\n")
        Path(project, "test_it.py").write_text(f"from {module} import *\n\n\ndef test_it():\n    assert {assertion}\n")
        tool(project, f"{module}.py", task)
        checked = run("sbx-check", "-n", "--put", f"{project}/.", "--file", f"{module}.py", "--tests", f"{project}/test_it.py")
        return json.loads(checked.stdout)["verdict"]["decision"] == "finish"


for name in sys.argv[1:] or ["sbx", "aider"]:
    start = time.monotonic()
    mended = [bug[0] for bug in BUGS if is_mended({"sbx": with_sbx, "aider": with_aider}[name], *bug)]
    print(f"{name}: {len(mended)} of {len(BUGS)} in {time.monotonic() - start:.0f} s: {' '.join(mended)}", flush=True)
