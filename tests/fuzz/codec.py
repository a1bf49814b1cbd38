"""Fuzzes the decoder of the messages that a Python program sends to its suite.

usage: codec.py [LIBFUZZER-OPTION...] CORPUS

Whatever the bytes, the decoder must return or raise Broken, and what it returned must be fit to send back.
"""

import json
import random
import sys
from pathlib import Path

import atheris

sys.path[0] = str(Path(__file__).resolve().parents[1] / "check/suites")

with atheris.instrument_imports(include=["apart"]):
    import samples
    from side import Broken, decode, encode, receiver


def mutate(data, longest, seed):
    """Most changes to bytes only spoil the JSON, so most changes are made to its items."""
    rng = random.Random(seed)
    try:
        if rng.random() < 0.8:
            return samples.damaged(rng, json.loads(data.decode("utf-8", "surrogatepass")))[:longest]
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    return atheris.Mutate(data, longest)


def check(data):
    tests = receiver()
    try:
        values = decode(tests, data)
    except Broken:
        return
    encode(tests, values)


corpus = Path(sys.argv[-1])
corpus.mkdir(parents=True, exist_ok=True)
for number in range(50):
    (corpus / f"seed-{number}").write_bytes(samples.message(random.Random(number)))
atheris.Setup(sys.argv, check, custom_mutator=mutate)
atheris.Fuzz()
