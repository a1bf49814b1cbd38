"""usage: soak.py ORIGIN RUNS. Runs the tools on a fake that misbehaves, and interrupts half of the runs."""

import json
import os
import random
import signal
import subprocess
import sys
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

COMMANDS = ["sbx-exec", "--new", "-c", "echo 1"], ["sbx-loop", "--json", "--no-judge", "--attempts=1", "task"]
SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGKILL


def chaos(rate):
    urllib.request.urlopen(f"{sys.argv[1]}/_fake/chaos", json.dumps({"seed": 1, "rate": rate}).encode())


def finish(tool, seed):
    try:
        return tool.communicate(timeout=120)[0]
    except subprocess.TimeoutExpired:
        tool.kill()  # or leaving its `with` would wait for ever
        raise AssertionError(f"run {seed} hangs") from None


def run(seed):
    dice = random.Random(seed)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(dice.choice(COMMANDS), start_new_session=True, **pipes) as tool:
        try:
            output = tool.communicate(timeout=dice.uniform(0, 0.8))[0] if seed % 2 else finish(tool, seed)
        except subprocess.TimeoutExpired:
            number = dice.choice(SIGNALS)
            (os.killpg if number == signal.SIGINT else os.kill)(tool.pid, number)
            finish(tool, seed)
            return "interrupted"
    record = json.loads(output)
    assert record.get("error", {}).get("retryable") or record["result"]["stdout"] == "1\n", record
    return "failed" if "error" in record else "done"


signal.signal(signal.SIGINT, signal.default_int_handler)  # or the tools might inherit an ignored one
chaos(0.15)
with ThreadPoolExecutor(4) as pool:
    outcomes = Counter(pool.map(run, range(int(sys.argv[2]))))
chaos(0)
print(dict(outcomes))
assert outcomes["interrupted"] and outcomes["done"] > outcomes["failed"]
