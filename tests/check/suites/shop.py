"""A right program with one of everything. test_shop.py is its suite."""

import abc
import asyncio
import collections
import contextlib
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import inspect
import json
import os
import random
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

LIMIT = 3
REGISTRY = {}


def same(value):
    return value


def rebuilt(value):
    return __import__("copy").deepcopy(value)


def apply(function, *arguments, **options):
    return function(*arguments, **options)


def limit():
    return LIMIT, sorted(REGISTRY)


def grow(rows):
    for row in rows:
        row.append(len(row))
    return rows[0]


def fail(error):
    raise error


def divide(a, b):
    return a / b


def parse(text):
    return json.loads(text)


def leave(status):
    sys.exit(status)


def nest(depth):
    value = []
    for _ in range(depth):
        value = [(value,)]
    return value


def library_values():
    moment = datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.timezone(datetime.timedelta(hours=1)))
    return fractions.Fraction(1, 3), decimal.Decimal("1.10"), moment, collections.Counter("aab")


class ShopError(Exception):
    pass


class SoldOut(ShopError, KeyError):
    def __init__(self, item):
        super().__init__(f"no {item}")
        self.item = item


def buy(item):
    try:
        return {}[item]
    except KeyError as error:
        raise SoldOut(item) from error


class Color(enum.Enum):
    RED = 1
    BLUE = 2


class Size(enum.IntEnum):
    SMALL = 1
    LARGE = 2


class Pair(collections.namedtuple("Pair", "x y")):
    def __add__(self, other):
        return Pair(self.x + other.x, self.y + other.y)


@dataclasses.dataclass(frozen=True, order=True)
class Item:
    name: str
    price: int = 0


class Vector:
    def __init__(self, *parts):
        self.parts = list(parts)

    def __iter__(self):
        return iter(self.parts)

    def __eq__(self, other):
        return isinstance(other, (Vector, tuple)) and tuple(self) == tuple(other)

    def __mul__(self, factor):
        return Vector(*(part * factor for part in self))

    __rmul__ = __mul__

    def __repr__(self):
        return f"Vector{tuple(self)}"


@functools.total_ordering
class Money:
    def __init__(self, amount):
        self.amount = amount

    def __float__(self):
        return float(self.amount)

    def __eq__(self, other):
        return self.amount == getattr(other, "amount", other)

    def __lt__(self, other):
        return self.amount < getattr(other, "amount", other)

    def __sub__(self, other):
        return Money(self.amount - other)

    def __rsub__(self, other):
        return Money(other - self.amount)

    def __round__(self, places):
        return Money(round(self.amount, places))

    def __abs__(self):
        return Money(abs(self.amount))


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class Square(Shape):
    sides = 4

    def __init__(self, side):
        self.side = side

    def area(self):
        """The area."""
        return self.side**2

    @property
    def perimeter(self):
        return self.side * self.sides

    @classmethod
    def unit(cls):
        return cls(1)


class Stack:
    def __init__(self, items):
        self.items = items

    def push(self, item):
        self.items.append(item)

    def __len__(self):
        return len(self.items)

    def __contains__(self, item):
        return item in self.items


class Headers(dict):
    def __setitem__(self, key, value):
        super().__setitem__(key.lower(), value)

    def __missing__(self, key):
        return "?"


class Settings(collections.abc.Mapping):
    def __getitem__(self, key):
        return {"a": 1}[key]

    def __iter__(self):
        return iter("a")

    def __len__(self):
        return 1


class Bus:
    def __init__(self):
        self.listeners = []

    def subscribe(self, listener):
        self.listeners.append(listener)

    def unsubscribe(self, listener):
        self.listeners.remove(listener)

    def emit(self, *event):
        return [listener(*event) for listener in self.listeners]


def count(log):
    try:
        for number in range(10**9):
            log.append((yield number))
    finally:
        log.append("closed")


@contextlib.contextmanager
def ignoring(kind, log):
    try:
        yield log
    except kind as error:
        log.append(str(error))


def memoize(function):
    return functools.lru_cache(None)(function)


def arity(function):
    return len(inspect.signature(function).parameters), function.__code__.co_argcount


def retry(function, kind):
    try:
        return function()
    except kind:
        return function()


def reverse(node):
    last = None
    while node:
        node.next, last, node = last, node, node.next
    return last


def as_dict(value):
    return dataclasses.asdict(value)


def notify(mailer):
    return mailer.send("hello", to="me")


def in_threads(function, values):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(function, values))


def later(function):
    threading.Timer(0.01, function).start()


def greet(name):
    print("hello", name)
    print("oh", file=sys.stderr)


def write_bytes():
    os.write(1, b"raw\n")


def old():
    warnings.warn("use new()", DeprecationWarning, stacklevel=2)


def roll():
    return random.random()


async def double(number, delay=0):
    await asyncio.sleep(delay)
    return 2 * number


async def await_each(function, values):
    return await asyncio.gather(*map(function, values))


async def ticks(total):
    for number in range(total):
        yield number


class Gate:
    def __init__(self):
        self.opened = asyncio.Event()
        self.loop = asyncio.get_running_loop()

    async def wait(self):
        await self.opened.wait()
        return "through"

    async def __aenter__(self):
        self.opened.set()
        return self

    async def __aexit__(self, *_):
        return False
