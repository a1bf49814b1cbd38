"""Holds the streaming comparison against oracles that have both texts whole.

usage: compare.py PROGRAM PROPERTY SEED
"""

import base64
import random
import re
import subprocess
import sys
from fractions import Fraction

BOM = b"\xef\xbb\xbf"
SPACES = [b" ", b"\n", b"\r\n", b"\r", b"\t", b"\n\n", b" \f\v"]
WORDS = [b"a", b"A", b"\xff", b"1\0", BOM, *(b"7" * size for size in (1023, 1024, 1025, 2048, 2049))]
NUMBERS = b"""0 -0 0.0 1 +1 01 -1 1. 1.0 1.0009 1.001 1.0011 .9995 1e0 1E-3 1e-9 1e 1e999 2e999 . - 1.0.0 nan inf 0x1
    1000000 1000001 1000000.5 1002000.0 1e20 100000000000000000000 100000000000000000001""".split()
DECIMAL = re.compile(rb"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
WHOLE = re.compile(rb"[+-]?\d+")


def ask(lines):
    text = "".join(
        f"{rule} {kind} :{base64.b64encode(one).decode()} :{base64.b64encode(other).decode()}\n"
        for rule, kind, one, other in lines
    )
    done = subprocess.run([program, seed], input=text.encode(), stdout=subprocess.PIPE, check=True)
    return zip(lines, done.stdout.decode().split("\n")[:-1], strict=True)


def pair(words):
    """Returns two texts that are the same, or nearly so."""
    parts = [rng.choice(pool) for _ in range(rng.randint(0, 4)) for pool in (words, SPACES)]
    others = [rng.choice(SPACES if i % 2 else words) if rng.random() < 0.2 else part for i, part in enumerate(parts)]
    answer, output = (b"".join(each[: rng.choice([None, None, None, -1, -2])]) for each in (parts, others))
    return rng.choice([b"", b"", BOM]) + answer, rng.choice([output, output.replace(b"\r\n", b"\n")])


def close(wanted, got):
    if not all(DECIMAL.fullmatch(each) and abs(float(each)) < float("inf") for each in (wanted, got)):
        return False
    if WHOLE.fullmatch(wanted) and (WHOLE.fullmatch(got) or abs(int(wanted)) >= 10**15):
        return bool(WHOLE.fullmatch(got)) and int(wanted) == int(got)
    wanted, got = Fraction(wanted.decode()), Fraction(got.decode())
    return abs(wanted - got) <= max(1, abs(wanted)) / Fraction(1000)


def same(rule, kind, answer, output):
    if kind == "file":
        answer = answer.removeprefix(BOM)
    if rule != "exact":
        wanted, got = answer.split(), output.split()
        return len(wanted) == len(got) and all(a == b or rule != "tokens" and close(a, b) for a, b in zip(wanted, got))
    if kind == "string":
        return answer == output
    pattern = b"\r?\n".join(map(re.escape, answer.split(b"\r\n")))
    return bool(re.fullmatch(pattern + (b"\n?" if answer and not answer.endswith(b"\n") else b""), output))


def comparing():
    rules = [("tokens", WORDS + NUMBERS[:6]), ("exact", WORDS[:5]), ("0.001", NUMBERS + WORDS[5:])]
    lines = [(rule, rng.choice(["file", "string"]), *pair(words)) for rule, words in rules for _ in range(1500)]
    lines += [("0.001", "string", wanted, got) for wanted in NUMBERS for got in NUMBERS]
    outcomes = set()
    for line, said in ask(lines):
        assert (said == "same") == same(*line), (line, said)
        outcomes.add((line[0], said == "same"))
    assert len(outcomes) == 6, outcomes


def reading():
    lines = [("read", "file", pair([b"a", b"\r", b"\xef", BOM])[0], b"") for _ in range(1500)]
    for line, said in ask(lines):
        assert base64.b64decode(said) == line[2].removeprefix(BOM).replace(b"\r\n", b"\n"), (line, said)


program, name, seed = sys.argv[1:]
rng = random.Random(int(seed))
{"comparing": comparing, "reading": reading}[name]()
