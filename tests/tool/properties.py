"""Seeded property tests of the parsers and encoders, through the built tools.

usage: properties.py PROPERTY SEED
"""

import base64
import calendar
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "helpers"))
from seeded import main, run, text


def value(rng, depth=0):
    makers = [lambda: text(rng), lambda: rng.randint(-(2**40), 2**40), lambda: None, lambda: True]
    if depth < 3:
        makers.append(lambda: [value(rng, depth + 1) for _ in range(rng.randint(0, 3))])
        makers.append(lambda: {text(rng, 5): value(rng, depth + 1) for _ in range(3)})
    return rng.choice(makers)()


def blob(rng):
    pieces = [text(rng).encode(), text(rng, 400).encode(), rng.randbytes(rng.randint(0, 5))]
    return b"".join(rng.choices(pieces, k=rng.randint(0, 4)))


def answers_in_pieces(rng, spellings):
    """Each packet is one read, so the text is cut anywhere. No answer may wait for the next record."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        tool = subprocess.Popen(["sbx-ls"], stdin=theirs, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with ours:
        for data in map(str.encode, spellings):
            while data:
                data = data[ours.send(data[: rng.randint(1, 9)]) :]
            yield json.loads(tool.stdout.readline())
    assert tool.wait() == 125


def records_survive_any_spelling(rng):
    # An error makes a tool pass the record on untouched. The long one spans several reads.
    records = [{"error": 1, "v": value(rng)} for _ in range(300)]
    records.insert(100, {"error": 1, "v": text(rng, 1) + "😀é" * 40000})
    spelled = "".join(
        json.dumps(record, ensure_ascii=rng.random() < 0.3, indent=rng.choice([None, 1, "\t"]))
        + rng.choice(["", "\n", "\r\n", "\n\n "])
        for record in records
    )
    assert run(["sbx-ls"], spelled.encode()) == (125, records)


def surrogates_are_joined_or_replaced_however_they_are_read(rng):
    parts = ["\\ud83d", "\\uDBFF", "\\ude00", "\\uDC00", "\\ud7ff", "\\\\", "ud83d", "\\n", "é", "\\u0041"]
    spellings = ['{"error":1,"v":"' + text(rng, 6, parts) + '"}' for _ in range(200)]
    for spelling, answer in zip(spellings, answers_in_pieces(rng, spellings), strict=True):
        meant = json.loads(spelling)["v"].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        assert answer["v"] == meant, spelling


def a_refused_record_keeps_its_handle_and_spares_the_next(rng):
    deep = json.loads("[" * 257 + "]" * 257)
    records = []
    for _ in range(60):
        members = [("error", 1), ("sandbox", {"id": text(rng)}), (text(rng), {"sandbox": value(rng)})]
        members += [("deep", deep)] * rng.randint(0, 1)
        records.append(dict(rng.sample(members, len(members))))
    spellings = [json.dumps(r, separators=rng.choice([(",", ":"), ("\n, ", " : ")])) for r in records]
    for record, answer in zip(records, answers_in_pieces(rng, spellings), strict=True):
        assert answer["sandbox"] == record["sandbox"]
        assert answer["error"]["code"] == "too_large" if "deep" in record else answer == record


def damaged_input_ends_in_an_error_record(rng):
    for _ in range(100):
        data = bytearray(json.dumps({"sandbox": value(rng), "paths": value(rng)}).encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 2)] = rng.randbytes(rng.randint(0, 2))
        status, records = run(["sbx-ls"], bytes(data))
        assert status == 125 and records[-1]["error"]["message"], data


def fields_of_any_type_are_handled(rng):
    keys = ["task", "files", "exec", "paths", "solution", "result", "verdict", "context", "usage"]
    inner = ["command", "path", "text", "env", "cwd", "timeout", "stdout", "exit_code", "code", "file"]

    def field():
        shaped = {key: value(rng, 2) for key in rng.sample(inner, 2)}
        return rng.choice([value(rng), shaped, [shaped]])

    records = [{"task": "t", **{key: field() for key in rng.sample(keys, 2)}} for _ in range(300)]
    for command in (
        ["llm-gen", "--dry-run"],
        ["llm-judge", "--dry-run"],
        *([tool, "-i", "-s", "absent"] for tool in ("sbx-exec", "sbx-put", "sbx-get")),
    ):
        assert len(run(command, records)[1]) == len(records), command


def files_come_back_exactly(rng):
    contents = [blob(rng) for _ in range(100)]
    files = [{"path": f"f{n}", "base64": base64.b64encode(c).decode()} for n, c in enumerate(contents)]
    record = {"sandbox": "box", "files": files, "paths": [file["path"] for file in files]}
    fetched = run(["sbx-get"], run(["sbx-put"], [record])[1])[1][0]["fetched"]
    got = [f["text"].encode() if "text" in f else base64.b64decode(f["base64"]) for f in fetched]
    assert got == contents


def output_is_kept_exactly_or_at_both_ends(rng):
    limit = 600
    outputs = [blob(rng) for _ in range(150)]
    records = [
        {"sandbox": "box", "exec": {"command": ["base64", "-d"], "stdin": base64.b64encode(o).decode()}}
        for o in outputs
    ]
    results = run(["sbx-exec", "--max-output", str(limit)], records)[1]
    for output, record in zip(outputs, results, strict=True):
        result = record["result"]
        exact = result.get("stdout_base64")
        kept = base64.b64decode(exact) if exact else result["stdout"].encode()
        assert result["stdout_bytes"] == len(output) and len(kept) <= limit
        assert result["truncated"] == (len(output) > limit)
        assert kept[:250] == output[:250] and kept[-250:] == output[-250:]
        assert result["truncated"] or kept == output
        assert not exact or output.decode(errors="ignore").encode() != output


def durations_and_sizes_mean_what_they_say(rng):
    for _ in range(15):
        number = rng.randint(1000, 3000) / rng.choice([1, 10, 100])
        unit, seconds = rng.choice([("", 1), ("s", 1), ("m", 60), ("h", 3600)])
        suffix, size = rng.choice([("M", 2**20), ("m", 2**20), ("GiB", 2**30), ("GB", 2**30)])
        start = time.time()
        command = ["sbx-create", "--ttl", f"{number}{unit}", "--disk", f"{number}{suffix}"]
        handle = run(command, [{}])[1][0]["sandbox"]
        expiry = calendar.timegm(time.strptime(handle["expires_at"], "%Y-%m-%dT%H:%M:%SZ"))
        assert start - 1.1 <= expiry - number * seconds <= time.time()
        assert handle["limits"]["disk"] == int(number * size)


if __name__ == "__main__":
    main(globals())
