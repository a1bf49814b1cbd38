"""What a test's author expects. Plain pytest passes these too, given a plugin for async tests."""

import array
import asyncio
import collections
import contextlib
import copy
import dataclasses
import datetime
import decimal
import enum
import fractions
import io
import json
import math
import operator
import pathlib
import random
import re
import time
import types
import unittest
import uuid
from unittest.mock import ANY, Mock, call

import pytest
import shop
from shop import Color, Item, Money, Pair, Size, Square, Stack, Vector, apply, rebuilt, same

VALUES = [
    *(None, True, -0.0, math.inf, 2**64, 1j, "\ud800\n\0é", b"\xff", bytearray(b"a"), range(3), ...),
    *(
        (),
        {1: [2]},
        {(1, 2)},
        frozenset("a"),
        slice(1, 2),
        array.array("d", [1.5]),
        re.compile("a", re.IGNORECASE),
    ),
    *(collections.deque([1], 2), collections.OrderedDict(a=1), collections.defaultdict(list, a=[])),
    *(datetime.date.max, datetime.time(1), datetime.timedelta(1), uuid.UUID(int=1), pathlib.Path("a")),
    types.SimpleNamespace(a=1),
]


def test_values_keep_their_type_and_identity():
    for value in VALUES:
        assert (type(rebuilt(value)), repr(rebuilt(value))) == (type(value), repr(value))
        assert same(value) is value
    pairs = [(2, 0), (1, 0)]
    assert apply(sorted, pairs)[0] is pairs[1]
    moment = datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.timezone(datetime.timedelta(hours=1)))
    assert shop.library_values() == (
        fractions.Fraction(1, 3),
        decimal.Decimal("1.1"),
        moment,
        {"a": 2, "b": 1},
    )


def test_huge_deep_and_cyclic_values():
    assert apply(pow, 7, 100_000) == 7**100_000
    assert apply(sorted, range(100_000, 0, -1))[:2] == [1, 2]
    value, depth = shop.nest(5_000), 0
    while value:
        value, depth = value[0][0], depth + 1
    assert depth == 5_000
    cycle = []
    cycle.append({"self": cycle})
    other = rebuilt(cycle)
    assert other[0]["self"] is other is not cycle


def test_nested_and_aliased_arguments_change():
    row = []
    rows = [row, row, [7]]
    assert shop.grow(rows) is row
    assert rows == [[0, 1], [0, 1], [7, 1]]


def test_a_value_that_both_keep_stays_shared():
    items = [1]
    stack = Stack(items)
    stack.push(2)
    assert items == [1, 2]
    items.append(3)
    assert len(stack) == 3 and 3 in stack and 4 not in stack
    stack.items.clear()
    assert not stack and stack.items is items


def test_the_programs_variables():
    shop.LIMIT = 4
    shop.REGISTRY["a"] = 1
    assert shop.limit() == (4, ["a"])
    assert not hasattr(shop, "nothing")


def test_exceptions():
    with pytest.raises(ZeroDivisionError, match="^division by zero$"):
        shop.divide(1, 0)
    with pytest.raises(json.JSONDecodeError) as caught:
        shop.parse("[1,")
    assert caught.value.pos == 3
    with pytest.raises(SystemExit) as caught:
        shop.leave(2)
    assert caught.value.code == 2
    with pytest.raises(FileNotFoundError) as caught:
        apply(open, "/nothing")
    assert (caught.value.errno, caught.value.filename) == (2, "/nothing")
    with pytest.raises(shop.ShopError, match="no tea") as caught:
        shop.buy("tea")
    assert (
        caught.type is shop.SoldOut and isinstance(caught.value, LookupError) and caught.value.item == "tea"
    )
    assert type(caught.value.__cause__) is KeyError


def test_the_suites_exception_comes_back_as_itself():
    class Mine(ValueError):
        pass

    error = Mine("mine")
    with pytest.raises(Mine) as caught:
        shop.fail(error)
    assert caught.value is error
    assert (
        shop.retry(Mock(side_effect=[error, 5]), Mine)
        == shop.retry(Mock(side_effect=[error, 5]), ValueError)
        == 5
    )
    assert shop.retry(Mock(side_effect=[shop.SoldOut("tea"), 5]), shop.ShopError) == 5


def test_classes():
    square = Square.unit()
    assert type(square) is Square and isinstance(square, shop.Shape) and not isinstance(square, Stack)
    assert issubclass(Square, shop.Shape) and Square.sides == 4 and Square.__name__ == "Square"
    square.side = 3
    assert (square.area(), square.perimeter, vars(square)) == (9, 12, {"side": 3})
    assert square.area.__doc__ == "The area." and Square.area(square) == 9
    assert not callable(square) and square != Square(3) and copy.deepcopy(square).side == 3
    with pytest.raises(AttributeError):
        square.perimeter = 1
    with pytest.raises(TypeError):
        shop.Shape()


def test_enums_and_named_tuples():
    assert Color(1) is Color.RED is Color["RED"] and Color.RED != 1 and Color.RED in Color
    assert [color.name for color in Color] == ["RED", "BLUE"] and rebuilt({Color.RED: 1}) == {Color.RED: 1}
    assert Size.LARGE == 2 and Size.LARGE > Size.SMALL and Size(2).name == "LARGE" and "ab"[Size.SMALL] == "b"
    pair = Pair(1, 2) + Pair(3, 4)
    assert (
        pair == (4, 6) == tuple(pair) and pair.y == 6 and isinstance(pair, Pair) and isinstance(pair, tuple)
    )
    assert pair._replace(x=0)._asdict() == {"x": 0, "y": 6} and repr(pair) == "Pair(x=4, y=6)"


def test_dataclasses():
    assert Item("a", 1) == Item("a", 1) != Item("a", 2) and Item("a", 1) == Item("a", ANY)
    assert rebuilt({Item("a"), Item("a")}) == {Item("a")} and min(Item("b"), Item("a")).name == "a"
    assert dataclasses.asdict(dataclasses.replace(Item("a"), price=2)) == {"name": "a", "price": 2}
    with pytest.raises(dataclasses.FrozenInstanceError):
        Item("a").price = 1


def test_objects_compare_with_plain_values():
    assert 2 * Vector(1, 2) == Vector(2, 4) == (2, 4) and Vector(1, 2) != (2, 1) and Vector(1, 2) != [1, 2]
    assert Vector(1) not in (None, "a", 1) and [(1, 2)] == [Vector(1, 2)]
    assert Money(5) == 5 and 4 < Money(5) <= 5.5 and Money(5) != 6 and Money(5) - 2 == Money(3)
    assert isinstance(Money(5) - 2, Money)
    with pytest.raises(TypeError):
        assert Vector(1) < 1


def test_objects_compare_roughly():
    assert Money(0.1 + 0.2) == pytest.approx(0.3) != Money(0.4)
    assert abs(Money(0.1 + 0.2) - 0.3) < 1e-9 and math.isclose(Money(0.1 + 0.2), 0.3)


def test_containers_of_the_programs_own():
    headers = shop.Headers()
    headers["A"] = 1
    assert headers == {"a": 1} and headers["b"] == "?" and json.dumps(headers) == '{"a": 1}'
    assert shop.Settings() == {"a": 1} == dict(shop.Settings())
    assert isinstance(shop.Settings(), collections.abc.Mapping)
    assert {1} == apply(dict.keys, {1: 2}) == {1: 3}.keys()


def test_generators_are_lazy():
    log = []
    numbers = shop.count(log)
    assert isinstance(numbers, types.GeneratorType) and iter(numbers) is numbers
    assert (next(numbers), numbers.send("a"), log) == (0, 1, ["a"])
    numbers.close()
    assert log == ["a", "closed"] and list(numbers) == []
    assert apply(sum, (number for number in range(4))) == 6


def test_context_managers():
    with shop.ignoring(KeyError, []) as log:
        raise KeyError(1)
    assert log == ["1"]
    with pytest.raises(IndexError), shop.ignoring(KeyError, []):
        raise IndexError


def test_callbacks():
    @shop.memoize
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    assert (
        fibonacci(150) > 10**30 and fibonacci.__name__ == "fibonacci" and fibonacci.cache_info().misses == 151
    )
    assert apply(lambda a, b=2, *c, d=4, **e: (a, b, c, d, e), 1, f=6) == (1, 2, (), 4, {"f": 6})
    assert shop.arity(lambda a, b: 0) == (2, 2) and same(operator.add) is operator.add
    assert apply(sorted, ["b", "A"], key=str.lower) == ["A", "b"]
    assert shop.in_threads(lambda n: same(n) + 1, range(20)) == list(range(1, 21))


def test_a_callbacks_attributes_are_shared():
    def callback():
        pass

    callback.mine = 1
    apply(setattr, callback, "yours", apply(getattr, callback, "mine") + 1)
    assert callback.yours == 2


def test_methods_as_callbacks():
    class Recorder:
        def hear(self, event):
            self.heard = event

    bus, recorder, stack, log = shop.Bus(), Recorder(), Stack([]), []
    for listener in recorder.hear, stack.push, log.append:
        bus.subscribe(listener)
    bus.emit(1)
    for listener in recorder.hear, stack.push, log.append:
        bus.unsubscribe(listener)
    assert (bus.emit(2), recorder.heard, stack.items, log) == ([], 1, [1], [1])


def test_a_thread_calls_back_while_the_suite_sleeps():
    log = []
    shop.later(lambda: log.append(1))
    for _ in range(1000):
        if not log:
            time.sleep(0.02)
    assert log == [1]


def test_mocks():
    mailer = Mock()
    mailer.send.return_value = 7
    assert shop.notify(mailer) == 7
    assert mailer.mock_calls == [call.send("hello", to="me")]


def test_the_suites_own_classes():
    @dataclasses.dataclass
    class Node:
        value: int
        next: object = None

    class Side(enum.Enum):
        LEFT = "l"

    assert shop.reverse(Node(1, Node(2))) == Node(2, Node(1))
    assert shop.as_dict(Node(1, Node(2))) == {"value": 1, "next": {"value": 2, "next": None}}
    assert apply(getattr, Side.LEFT, "value") == "l" and apply(Side, "l") is Side.LEFT
    assert apply(getattr, collections.namedtuple("Point", "x")(5), "x") == 5


def test_output(capsys):
    shop.greet("you")
    assert tuple(capsys.readouterr()) == ("hello you\n", "oh\n")
    with contextlib.redirect_stdout(io.StringIO()) as out:
        shop.greet("me")
    apply(print, "more", file=out)
    assert out.getvalue() == "hello me\nmore\n" and apply(json.load, io.StringIO("[1]")) == [1]


def test_output_by_descriptor(capfd):
    shop.write_bytes()
    assert capfd.readouterr().out == "raw\n"


def test_warnings():
    with pytest.warns(DeprecationWarning, match="use new"):
        shop.old()


def test_seeds():
    random.seed(1)
    assert shop.roll() == random.Random(1).random()


def test_coroutines():
    assert asyncio.run(shop.double(2)) == 4


@pytest.mark.asyncio
async def test_async():
    async def triple(number):
        return await shop.double(number) + number

    assert await shop.await_each(triple, [1, 2]) == [3, 6]
    assert [number async for number in shop.ticks(2)] == [0, 1]
    with pytest.raises(asyncio.TimeoutError):
        await asyncio.wait_for(shop.double(1, 60), 0.01)
    gate = shop.Gate()
    waiter = asyncio.ensure_future(gate.wait())
    async with gate:
        assert await waiter == "through"


@pytest.mark.parametrize("color", list(Color))
def test_parameters_from_the_program(color):
    assert same(color) is color


@pytest.mark.xfail(strict=True)
def test_marked_to_fail():
    shop.divide(1, 0)


def test_that_gives_up():
    pytest.xfail("not yet")


class TestInUnittest(unittest.TestCase):
    def test_assertions(self):
        self.assertEqual(Vector(1), Vector(1))
        self.assertAlmostEqual(Money(0.1 + 0.2), 0.3)
        self.assertCountEqual(Vector(1, 2), [2, 1])
        with self.assertRaisesRegex(shop.SoldOut, "tea"):
            shop.buy("tea")

    @unittest.expectedFailure
    def test_expected_to_fail(self):
        shop.divide(1, 0)

    def test_skipped(self):
        self.skipTest("not here")
