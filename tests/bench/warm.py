"""Runs a file of records cold and warm, and names each record whose status or output differs.

usage: warm.py RECORDS TOOL [OPTION...]       as in: warm.py r.jsonl sbx-exec --new -j 2 --preload numpy

A record that also differs between cold runs is counted as unsteady, and not as different.
"""

import difflib
import json
import subprocess
import sys
from pathlib import Path

MEASURES = {"duration_ms", "cpu_ms", "peak_bytes", "warm"}
COLD_RETRIES = 3


def without_measures(value):
    if isinstance(value, dict):
        return {key: without_measures(each) for key, each in value.items() if key not in MEASURES}
    return [without_measures(each) for each in value] if isinstance(value, list) else value


def outcome(record):
    return without_measures({key: record.get(key) for key in ("result", "verdict", "error")})


def run(command, lines):
    printed = subprocess.run(command, input=b"\n".join(lines), stdout=subprocess.PIPE, check=False).stdout
    records = [json.loads(line) for line in printed.splitlines()]
    assert len(records) == len(lines), printed[-1000:]
    return records


def without_preload(words):
    before = ["", *words]
    return [word for word, last in zip(words, before, strict=False) if "--preload" not in (word, last)]


def show_difference(name, *records):
    texts = (json.dumps(outcome(record), indent=1).replace("\\n", "\n").splitlines() for record in records)
    print(
        *difflib.unified_diff(*texts, f"{name}, cold", f"{name}, warm", lineterm="", n=0),
        sep="\n",
        file=sys.stderr,
    )


def main(path, *command):
    lines, cold_command = Path(path).read_bytes().splitlines(), without_preload(command)
    cold, warm = run(cold_command, lines), run([*command, "--warm"], lines)
    counts = {"records": len(lines), "warm": 0, "errors": 0, "unsteady": 0, "different": 0}
    for number, (line, first, second) in enumerate(zip(lines, cold, warm, strict=True), 1):
        counts["warm"] += second.get("result", {}).get("warm", False)
        counts["errors"] += "error" in second
        if outcome(first) == outcome(second):
            continue
        steady = all(outcome(run(cold_command, [line])[0]) == outcome(first) for _ in range(COLD_RETRIES))
        counts["different" if steady else "unsteady"] += 1
        if steady:
            show_difference(first.get("id", number), first, second)
        else:
            print(first.get("id", number), "is unsteady", file=sys.stderr)
    print(json.dumps(counts))
    return counts["different"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
