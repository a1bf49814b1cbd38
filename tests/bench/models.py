"""Our own time in asking a model and in driving the loop."""

import json
import os
import sys
import threading
from pathlib import Path

from measure import medians, ratio, report, sh

sys.path.insert(0, str(Path(__file__).parents[1] / "fakes"))
import model


def serve_model(*replies, log=os.devnull):
    server = model.start(log, list(replies))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY="bench", OPENAI_MODEL="m", no_proxy="127.0.0.1")
    return url


def bench_llm():
    url = serve_model("```python\nprint(1)\n```")
    sh("llm-gen --dry-run -o body.json task 2>/dev/null")
    curl = f"curl -sf -H 'Content-Type: application/json' --data-binary @body.json {url}/chat/completions"
    ratio("llm-gen / curl", *medians("llm-gen task", curl), 1.5)


def bench_driver():
    """The loop also checks the imports and asks a judge, so it has two runs of Python and two requests."""
    reply = {"imports": "import sys", "code": "print(1)", "explanation": "yes", "decision": "finish"}
    serve_model(json.dumps(reply))
    lines = "sbx-loop task", "llm-gen task | sbx-exec --new"
    ratio("sbx-loop, one attempt / llm-gen | sbx-exec", *medians(*lines, runs=5, options=["--shell=sh"]), 1.5)


def bench_loop():
    """Every stage runs. Only two bare runs of Python are taken off, not the model's time."""
    reply = {"imports": "import sys", "code": "print(1)", "explanation": "no", "decision": "retry"}
    serve_model(json.dumps(reply))
    loops = [f"sbx-loop --attempts {count} task" for count in (1, 5)]
    one, five, python = medians(*loops, "python3 -c 'import sys'", runs=2, options=["--ignore-failure"])
    record = json.loads(sh("sbx-loop --json --attempts 5 task 2>/dev/null || true"))
    assert record["usage"]["calls"] == 10 and record["result"]["stdout"] == "1\n", record
    report("sbx-loop's own time, first attempt", one - 2 * python, 150, "ms", "with start, create and delete")
    report("sbx-loop's own time, each further attempt", (five - one) / 4 - 2 * python, 150, "ms", "")
