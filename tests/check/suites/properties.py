"""Properties of the codec, which tests/check/suites.bats runs by name."""

import json
import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parent), str(Path(__file__).parents[2] / "helpers")]

import samples
import seeded
from side import Broken, decode, encode, receiver, sender


def a_value_that_crosses_comes_back_the_same(rng):
    program, tests = sender(), receiver()
    for _ in range(150):
        lists = []
        value = samples.value(rng, lists)
        copy, copied_lists = decode(tests, encode(program, [value, lists]))
        assert repr((copy, copied_lists)) == repr((value, lists))
        # A change on one side reaches the other with the next message, whatever that is.
        for changed in rng.sample(copied_lists, len(copied_lists) // 2):
            changed.append(samples.scalar(rng))
        decode(program, encode(tests, []))
        assert repr(copy) == repr(value)


def a_damaged_message_is_refused_or_read_and_nothing_else(rng):
    refused = 0
    for _ in range(300):
        message = json.loads(samples.message(rng).decode("utf-8", "surrogatepass"))
        decode(receiver(), json.dumps(message).encode())
        try:
            decode(receiver(), samples.damaged(rng, message))
        except Broken:
            refused += 1
    assert 150 < refused < 300


def a_costly_message_is_refused(_):
    named = [["named", "builtins.tuple"], ["named", "builtins.frozenset"], ["named", "builtins.int"]]

    def keys(nodes, first):
        last = len(named) + len(nodes)
        return [*named, *nodes, ["object", [1], 1, *([n] for n in range(last - first, last))]]

    for nodes in (
        keys([["object", [0], 2 * n + 3, [n], [n]] for n in range(2, 100)], 1),
        keys([["object", [0], 2 * n + 3, [n]] for n in range(2, 5000)], 1),
        keys([["object", [2], 2 * n + 3, f"{n * sys.hash_info.modulus:x}"] for n in range(5000)], 5000),
    ):
        try:
            decode(receiver(), json.dumps([nodes, [], [], []]).encode())
        except Broken as error:
            assert "too costly" in str(error), error
        else:
            raise AssertionError("the message was read")


seeded.main(globals())
