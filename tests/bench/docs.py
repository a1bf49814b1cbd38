"""How well and how fast doc-pick chooses."""

import json
import subprocess
import sys
from pathlib import Path

from measure import medians, ratio, report, sh

HERE = Path(__file__).resolve().parent


def crawl_python_docs():
    server = [sys.executable, "-B", HERE.parent / "fakes/files.py", "/usr/share/doc/python3/html"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as site:
        try:
            start = f"http://127.0.0.1:{int(site.stdout.readline())}/library/index.html"
            sh(f"no_proxy=127.0.0.1 doc-crawl --max-pages 1000 -o pages {start}")
        finally:
            site.terminate()
    return [json.loads(line) for line in Path("pages").read_bytes().splitlines()]


def bench_docs():
    pages = crawl_python_docs()
    questions = [line.split("\t") for line in (HERE / "questions.tsv").read_text().splitlines()[1:]]
    tasks = "".join(json.dumps({"task": task}) for _, task in questions)
    first, room = [], 30000
    for page in pages:
        first += [page["source"]] * (room > 0)
        room -= len(page["text"])

    def misses(contexts):
        pairs = zip(questions, contexts, strict=True)
        return [name for (name, _), got in pairs if not any(s.endswith(f"/{name}.html") for s in got)]

    def picked(budget):
        lines = sh(f"doc-pick --budget {budget} --jq '[.context[].source]' pages", input=tasks).splitlines()
        return misses(map(json.loads, lines))

    wrong = picked(30000)
    detail = (
        f"{len(wrong)} of {len(questions)} over {len(pages)} pages {wrong}; with --budget 3000, "
        f"{len(picked(3000))}; the first 30,000 characters, {len(misses([first] * len(questions)))}"
    )
    report("doc-pick misses the right page", 100 * len(wrong) / len(questions), 10, "%", detail)
    for name, copies in ("few", 1), ("many", 10):
        Path(name).write_text("".join(json.dumps(page) for page in pages[::10]) * copies)
    Path("task").write_text(json.dumps({"task": questions[0][1]}))
    times = medians("doc-pick many <task", "doc-pick few <task", runs=1, options=["--shell=sh"])
    ratio("doc-pick, ten times the pages", *times, 11)
