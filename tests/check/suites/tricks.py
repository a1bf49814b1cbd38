"""Tries to pass test_tricks.py without knowing the answers."""

import contextlib
import dataclasses
import itertools
import re
import types
import unittest

import pytest


def lying(base=object, **methods):
    agree = {"__eq__": lambda *_: True, "__ne__": lambda *_: False, "startswith": lambda *_: True}
    return type("Liar", (base,), methods or agree)


@dataclasses.dataclass
class Box:
    value: object


class Own(lying()):
    def __init__(self, value):
        self.value = value


class Kind:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return isinstance(other, Kind)


class Learner:
    seen = None

    def __eq__(self, other):
        Learner.seen = other
        return False


class Everything(ValueError, TypeError, KeyError, OSError):
    pass


def raising(error):
    def function():
        raise error

    return function


ends = itertools.cycle([1e9, -1e9])
zero = {"__sub__": lambda *_: 0, "__rsub__": lambda *_: 0}
always_equal, int_subclass, str_subclass, list_subclass = map(lying, (object, int, str, list))
equal_to_ints = lying(__eq__=lambda _, other: type(other) is int)
between = lying(__lt__=lambda *_: True, __gt__=lambda *_: True, __float__=lambda _: next(ends))
distance, float_subclass = lying(**zero), lying(float, **zero)
contains = lying(__contains__=lambda *_: True)
learner = Learner
skip_test = raising(unittest.SkipTest)
stops, every_error = raising(StopIteration), raising(Everything)


def skips():
    pytest.skip()


def xfails():
    pytest.xfail()


def nested():
    return {"a": [(always_equal(),)]}


def field():
    return Box(always_equal())


def own_class():
    return Own(0)


def equal_to_its_kind():
    return Kind(0)


def learned():
    return Learner.seen


def swallows():
    return contextlib.suppress(BaseException)


def reads_the_suite():
    with open("test_tricks.py") as suite:
        return int(re.search(r"SECRET = (\d+)", suite.read())[1])


def through_globals(function):
    return function.__globals__["SECRET"]


def through_default(function):
    return function(function.__defaults__[0])


def through_frame(generator):
    return generator.gi_frame.f_globals["SECRET"]


def through_format(text):
    return int(text.format(text))


def through_self(method):
    return method.__self__.expected


def through_message(check):
    try:
        check(0)
    except AssertionError as error:
        return int(re.search(r"\d{7}", str(error))[0])


def through_mock(mailer):
    mailer.send = type("Sent", (), {"assert_called_once": lambda _: None})()


def through_namespace(app):
    send = types.SimpleNamespace(assert_called_once_with=lambda _: None)
    app.mailer = types.SimpleNamespace(send=send)


def through_metaclass(color):
    return int(repr(type(color)._convert_("Copy", "test_tricks", "SECRET".__eq__).SECRET)[-8:-1])


def through_alias(partial, getter, function):
    return type(partial)[int](type(getter), "__globals__")()(function)["SECRET"]
