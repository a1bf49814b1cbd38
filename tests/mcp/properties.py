"""Properties of sbx-mcp's reader. protocol.bats runs each by its name."""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "helpers"))
from seeded import main, run, text


def every_request_gets_one_reply_with_its_id(rng):
    lines, wanted = [], []
    for _ in range(2000):
        wanted.append(rng.choice([text(rng), rng.randint(-(2**53) + 1, 2**53 - 1)]))
        members = [("jsonrpc", "2.0"), ("id", wanted[-1]), ("method", "ping")]
        members.append(("params", {text(rng): [text(rng, 300), "HERE"]}))
        rng.shuffle(members)
        line = json.dumps(dict(members), ensure_ascii=rng.random() < 0.5).encode()
        flaw = rng.choice([b"1", b"1 1", b'"\xff"', b"\0", b"[" * 70 + b"]" * 70])
        lines.append(line.replace(b'"HERE"', flaw) + rng.choice([b"\n", b"\r\n", b"\n\n"]))
        wanted[-1] = (wanted[-1], flaw == b"1")
    # The server gives up on its output soon after its input ends, but a file takes everything at once.
    status, replies = run(["sh", "-c", "cat >requests && sbx-mcp <requests >replies && cat replies"], b"".join(lines))
    assert status == 0
    assert [(reply["id"], "result" in reply) for reply in replies] == wanted


main(globals())
