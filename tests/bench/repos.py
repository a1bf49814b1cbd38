"""How well sbx-pick finds a bug, and what a repository costs the loop."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import bugs
from measure import medians, ratio, report, sh
from models import serve_model

# Tune the ranking with SEED=1, so that this seed stays a fair test.
SEED = int(os.environ.get("SEED", "2"))
TASK = "make the test pass"


def block(path, old, new):
    return f"{path}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n"


def unique_lines(text, number):
    """The first and last index of the fewest lines around this one that occur only once."""
    lines = text.splitlines(keepends=True)
    first, end = max(number - 2, 0), number + 1
    while text.count("".join(lines[first:end])) > 1:
        first, end = max(first - 1, 0), end + 1
    return slice(first, end)


def repair(bug):
    """Says whether the first request has the file, whether it has the line, and whether the patch is right."""
    root, source = Path(bug["package"]), Path(bug["package"], bug["source"])
    right = source.read_text()
    wrong = bugs.with_line(right, bug["number"], bug["line"])
    place = unique_lines(wrong, bug["number"])
    old, new = ("".join(text.splitlines(keepends=True)[place]) for text in (wrong, right))
    source.write_text(wrong)
    Path("requests").write_text("")
    serve_model(block(bug["source"], old, new), log="requests")
    options = ["--attempts=1", "--timeout=5m", *bugs.sandbox_options(bug["package"])]
    loop = ["sbx-loop", "--repo", root, "--check", bugs.check_of(bug["test"]), *options, TASK]
    done = subprocess.run(loop, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        sys.stderr.buffer.write(done.stderr)
    subprocess.run(["git", "apply"], input=done.stdout, cwd=root, check=False)
    is_mended = source.read_text() == right
    source.write_text(right)
    messages = json.loads(Path("requests").read_text().splitlines()[0])["body"]["messages"]
    request = "".join(message["content"] for message in messages)
    shown = re.search(rf"^{re.escape(bug['source'])}( \(.*?\))?\n`+\n(.*?)^```", request, re.MULTILINE | re.DOTALL)
    return bool(shown), bool(shown) and old in shown[2], is_mended


def bench_pick():
    found = bugs.seeded(SEED)
    for name in bugs.PACKAGES:
        shutil.copytree(bugs.unpacked(name), name)
    outcomes = [repair(bug) for bug in found]
    no_file, no_line, unmended = (
        [bug["source"] for bug, outcome in zip(found, outcomes, strict=True) if not outcome[i]] for i in range(3)
    )
    named = sum(bug["source"] in bug["result"]["stdout"] for bug in found)
    detail = f"of {len(found)} {no_file}; lacks the line, {len(no_line)}; the failure names the file, {named}"
    report("the first request lacks the faulty file", len(no_file), 6, "", detail)
    report("a right reply gives no right patch", len(unmended), 0, "", f"of {len(found)} {unmended}")


def make_repository(name, count):
    """Each file is about 4 kB of Python, and a directory holds 20."""
    chance = random.Random(count)
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(4, 9))) for _ in range(5000)]
    for number in range(count):
        path = Path(name, f"part{number // 400}", f"package{number // 20}", f"module{number}.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        function = 'def {}_{}({}):\n    """Returns the {} of {}."""\n    return {}({}) + {}.{}\n\n\n'
        path.write_text("".join(function.format(*chance.choices(words, k=9)) for _ in range(36)))
    Path(name, "answer.py").write_text("ANSWER = 0\n")
    # The history lies elsewhere, so that cp copies only what the loop sends.
    sh(f"git init -q --separate-git-dir ../{name}.git && git add -A", cwd=name)


def loop_times(count):
    """The milliseconds of a copy, of a first attempt, and of a retry."""
    name, edit = f"files{count}", block("answer.py", "ANSWER = {}\n", "ANSWER = {}\n")
    make_repository(name, count)
    loop = f"sbx-loop --repo {name} --check 'grep -q 1 answer.py' 'the answer is wrong'"
    right = serve_model(edit.format(0, 1))
    late = serve_model(*[edit.format(0, 2), edit.format(2, 3), edit.format(3, 1)] * 100)
    loops = [f"env OPENAI_BASE_URL={url} {loop}" for url in (right, late)]
    copy, first, third = medians(f"cp -r {name}/. copy", *loops, runs=1, warmup=0, options=["--prepare=rm -rf copy"])
    return copy, first, (third - first) / 2


def bench_repo():
    few, many = loop_times(2000), loop_times(20000)
    for (copy, first, retry), count in (few, "2,000"), (many, "20,000"):
        ratio(f"first attempt / cp -r, {count} files", first, copy, 3)
        ratio(f"retry / cp -r, {count} files", retry, copy, 1)
    ratio("first attempt, ten times the files", many[1], few[1], 11)
