"""Scoring a batch, beside bare Python, bubblewrap and OpenAI's harness.

The programs are HumanEval's own solutions, which no model wrote, so they may run bare.
"""

import json
import os
import subprocess
import time
from pathlib import Path

from measure import BWRAP, medians, ratio, report, sh

JOBS = len(os.sched_getaffinity(0))
EVAL = Path(__file__).resolve().parents[2] / "share/eval"
HARNESS = f"""from human_eval.evaluation import evaluate_functional_correctness as score
assert score("samples.jsonl", [1], {JOBS}) == {{"pass@1": 1}}"""
FRAMES = 200
PANDAS = """import pandas as pd
frame = pd.DataFrame({{"key": [n % 3 for n in range({rows})], "value": range({rows})}})
assert frame.groupby("key").value.sum().sum() == sum(range({rows}))
"""


def write_lines(name, items):
    Path(name).write_text("".join(json.dumps(item) + "\n" for item in items))


def prepare():
    """Makes the sandbox "harness", and the same programs in the form that each peer takes."""
    sh("sbx-delete -s harness && sbx-create -s harness --setup 'pip install -q human-eval==1.0.3'")
    sh("sbx-exec -s harness --raw -c 'zcat ~/.local/lib/*/*/human_eval/data/*.gz' >problems.jsonl")
    problems = [json.loads(line) for line in Path("problems.jsonl").read_text().splitlines()]
    samples = ({"task_id": p["task_id"], "completion": p["canonical_solution"]} for p in problems)
    write_lines("samples.jsonl", samples)
    Path("harness.py").write_text(HARNESS)
    sh("sbx-put -s harness samples.jsonl harness.py")
    sh(f"jq -cnf {EVAL}/samples.jq --slurpfile problems problems.jsonl samples.jsonl >joined.jsonl")
    programs = [json.loads(line)["exec"]["stdin"] for line in Path("joined.jsonl").read_text().splitlines()]
    Path("programs").mkdir(exist_ok=True)
    for number, program in enumerate(programs):
        Path(f"programs/{number}.py").write_text(program)
    sh('ls "$PWD"/programs/* >list')
    return programs


def records(programs, *python):
    return [{"files": [{"path": "p.py", "text": text}], "exec": [*python, "p.py"]} for text in programs]


def bench_batch():
    programs = prepare()
    write_lines("files.jsonl", records(programs, "python3"))
    write_lines("lean.jsonl", records(programs, "python3", "-S"))
    each, ours = f"xargs -a list -P {JOBS} -n 1", f"sbx-exec --new -j {JOBS}"
    commands = {
        "bare": f"{each} python3",
        "files": f"{ours} <files.jsonl",
        "warm": f"{ours} --warm <files.jsonl",
        "samples.jq": f"{ours} <joined.jsonl",
        "warm samples.jq": f"{ours} --warm <joined.jsonl",
        "bubblewrap": f"{each} {BWRAP} --ro-bind $PWD/programs $PWD/programs python3",
        "human-eval": "sbx-exec -s harness --timeout 10m python3 harness.py",
        "bare -S": f"{each} python3 -S",
        "ours -S": f"{ours} <lean.jsonl",
    }
    times = medians(*commands.values(), runs=1, warmup=0, options=["--shell=sh"])
    ms = {name: total / len(programs) for name, total in zip(commands, times, strict=True)}
    ratio("a batch of files / bare Python, each record", ms["files"], ms["bare"], 1.35)
    ratio("the same under --warm / bare Python", ms["warm"], ms["bare"], 0.6)
    ratio("a batch from samples.jq / bubblewrap", ms["samples.jq"], ms["bubblewrap"], 1.0)
    ratio("a batch from samples.jq / human-eval", ms["samples.jq"], ms["human-eval"], 1.0)
    for name in "samples.jq", "warm samples.jq", "bubblewrap", "human-eval":
        print(f"  {name} / bare Python: {ms[name] / ms['bare']:.2f}x")
    print(f"  with python3 -S on both sides: {ms['ours -S'] / ms['bare -S']:.2f}x of {ms['bare -S']:.2f} ms")


def bench_preload():
    """Bare Python gets the very files that the setup has installed."""
    setup = "--setup 'pip install -q pandas'"
    sh(f"sbx-create -s pandas {setup} && sbx-get -s pandas --to packages /home/user/.local")
    sh("sbx-delete -s pandas")
    [library] = Path("packages").resolve().rglob("python3*/site-packages")
    sh(f"python3 -m compileall -q {library}")
    programs = [PANDAS.format(rows=10 + number) for number in range(FRAMES)]
    Path("frames").mkdir()
    for number, program in enumerate(programs):
        Path(f"frames/{number}.py").write_text(program)
    write_lines("frames.jsonl", records(programs, "python3"))
    bare, ours = medians(
        f"ls frames/* | PYTHONPATH={library} xargs -P {JOBS} -n 1 python3",
        f"sbx-exec --new -j {JOBS} {setup} --preload pandas <frames.jsonl",
        runs=1,
        warmup=0,
        options=["--shell=sh"],
        rounds=2,
    )
    ratio(f"{FRAMES} programs, --preload pandas / bare Python", ours / FRAMES, bare / FRAMES, 0.15)


def score(count, programs, *options):
    """Milliseconds for each record, and the tool's own peak of memory in kB."""
    write_lines("many.jsonl", (records(programs, "python3") * (count // len(programs) + 1))[:count])
    command = ["sbx-exec", "--new", f"-j{JOBS}", *options]
    start, peak = time.monotonic(), 0
    with open("many.jsonl") as many:
        tool = subprocess.Popen(command, stdin=many, stdout=subprocess.DEVNULL)
    while tool.poll() is None:
        for line in Path(f"/proc/{tool.pid}/status").read_text().splitlines():
            peak = int(line.split()[1]) if line.startswith("VmHWM") else peak
        time.sleep(0.05)
    assert tool.returncode == 0
    return (time.monotonic() - start) * 1000 / count, peak


def compare_scales(count, *options):
    programs = prepare()
    sandboxes = sh("sbx-list | wc -l")
    before, many, after = (score(each, programs, *options) for each in (1000, count, 1000))
    what = " ".join([f"{count:,}", *options])
    ratio(f"each of {what} records / each of 1,000", many[0], (before[0] + after[0]) / 2, 1.1)
    few = (before[1] + after[1]) / 2
    report(f"memory for {what} records / for 1,000", many[1] / few, 1.1, "x", f"{many[1]} kB / {few:.0f} kB")
    assert sh("sbx-list | wc -l") == sandboxes


def bench_scale():
    compare_scales(10000)


def bench_warm_scale():
    compare_scales(int(os.environ.get("RECORDS", "10000")), "--warm")
