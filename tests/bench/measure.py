"""Timing commands in turns, and reporting against targets."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

ROUNDS = 10
BWRAP = (
    "bwrap --unshare-all --die-with-parent --new-session --ro-bind /usr /usr --ro-bind /etc /etc"
    " --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64"
    " --proc /proc --dev /dev --tmpfs /tmp"
)
missed = []


def sh(line, **options):
    return subprocess.run(line, shell=True, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def medians(*commands, runs=30, warmup=2, options=(), rounds=ROUNDS):
    """The median milliseconds of each. Short rounds take turns, since a machine's speed drifts."""
    times = [[] for _ in commands]
    for _ in range(rounds):
        hyperfine = ["hyperfine", f"--warmup={warmup}", f"--runs={runs}", "--export-json=times.json", *options]
        hyperfine += [] if "--shell=sh" in options else ["-N"]
        done = subprocess.run([*hyperfine, *commands], capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        for own, result in zip(times, json.loads(Path("times.json").read_text())["results"], strict=True):
            own += result["times"]
    return [statistics.median(own) * 1000 for own in times]


def report(what, figure, target, unit, detail):
    if figure > target:
        missed.append(what)
    verdict = "MISSED" if figure > target else "ok"
    print(f"{what:44} {figure:6.2f}{unit:3} at most {target:4}{unit:3} {verdict:6} {detail}", flush=True)


def ratio(what, ours, theirs, target):
    report(what, ours / theirs, target, "x", f"{ours:.2f} ms / {theirs:.2f} ms")
