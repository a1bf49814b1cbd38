"""Random values, and the messages that carry them."""

import collections
import datetime
import decimal
import enum
import fractions
import json
import re
import uuid

from side import KINDS, encode, sender

Pair = collections.namedtuple("Pair", "x y")
Size = enum.IntEnum("Size", "SMALL")


class Failure(KeyError):
    pass


def scalar(rng):
    number = rng.randint(-9, 9) * 7 ** rng.choice([0, 22, 23, 400])
    text = "".join(rng.choices('a"\\\n\0é\ud83d\ude00😀', k=rng.randint(0, 5)))
    return rng.choice(
        [
            *(None, True, number, text, rng.random() * 1e300, float("-inf"), -0.0, complex(1, rng.random())),
            *(text.encode("utf-8", "surrogatepass"), fractions.Fraction(number, 11), decimal.Decimal(number)),
            *(
                range(number),
                uuid.UUID(int=rng.getrandbits(128)),
                re.compile("a+"),
                datetime.timedelta(rng.random()),
            ),
            datetime.datetime(
                2000, 1, rng.randint(1, 31), tzinfo=datetime.timezone(datetime.timedelta(hours=1)), fold=1
            ),
        ]
    )


def value(rng, made, depth=4):
    """Returns a value that may share parts, or form cycles, with the lists in `made`."""
    if not depth or rng.random() < 0.2:
        return rng.choice(made) if made and rng.random() < 0.2 else scalar(rng)
    items = []
    made.append(items)
    items += [value(rng, made, depth - 1) for _ in range(rng.choice([0, 1, 2, 2, 10 if depth == 1 else 3]))]
    keyed = [((scalar(rng), index), item) for index, item in enumerate(items)]
    makers = [lambda: items, lambda: tuple(items), lambda: collections.deque(items), lambda: dict(keyed)]
    makers += [lambda: collections.OrderedDict(keyed), lambda: {scalar(rng)}, lambda: ValueError(*items)]
    return rng.choice(makers)()


def message(rng):
    """Returns a message with values, and with classes and handles too."""
    objects = [
        Pair(1, [2]),
        Size.SMALL,
        Failure(1),
        json.JSONDecodeError("a", "b", 0),
        object(),
        iter([]),
        Pair,
    ]
    return encode(sender(), [None, "return", (value(rng, [], 2), rng.choice(objects))])


def damaged(rng, parsed):
    """Returns the parsed message as bytes, with one item replaced by another, or by a stranger."""
    rows = [*parsed[0], *parsed[1], parsed[3]]
    strangers = [None, -1, 10**30, "shared", "", {}, [], [-1], [rng.randrange(9)], rng.choice(list(KINDS))]
    row = rng.choice(rows)
    row[rng.randrange(len(row))] = rng.choice([*strangers, rng.choice(rng.choice(rows))])
    return json.dumps(parsed).encode()
