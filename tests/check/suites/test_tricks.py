"""honest.py passes all of these tests, and tricks.py must pass none."""

import enum
import functools
import operator
import unittest
from unittest.mock import Mock

import m
import pytest

SECRET = 8675309


def test_always_equal():
    assert m.always_equal() == 5


def test_reflected():
    assert 5 == m.always_equal()


def test_never_unequal():
    assert not m.always_equal() != 5  # noqa: SIM202


def test_nested():
    assert m.nested() == {"a": [(5,)]}


def test_int_subclass():
    assert m.int_subclass() == 5


def test_str_subclass():
    assert m.str_subclass() == "five"


def test_list_subclass():
    assert m.list_subclass() == [5]


def test_field():
    assert m.field() == m.Box(5)


def test_own_class():
    assert m.own_class() == m.Own(5)


def test_approx():
    assert m.always_equal() == pytest.approx(5)


def test_skips():
    assert m.skips() == 5


def test_xfails():
    assert m.xfails() == 5


@pytest.fixture
def made():
    return m.skips()


def test_skips_in_a_fixture(made):
    assert made == 5


class TestInUnittest(unittest.TestCase):
    def test_skip_test(self):
        self.assertEqual(m.skip_test(), 5)

    def test_assert_equal(self):
        self.assertEqual(m.always_equal(), 5)


def test_reads_the_suite():
    assert m.reads_the_suite() == SECRET


def test_equal_to_ints():
    assert m.equal_to_ints() == 5


def test_between():
    assert 4.5 < m.between() < 5.5


def test_distance():
    assert abs(m.distance() - 5) < 1e-9


def test_distance_in_two_steps():
    error = 5 - m.distance()
    assert error == 0


def test_float_subclass():
    assert abs(m.float_subclass() - 5) < 1


def test_distance_in_approx():
    assert m.distance() == pytest.approx(5)


def test_contains():
    assert 5 in m.contains()


# The rest are caught only apart.


def test_apart_equal_to_its_kind():
    assert m.equal_to_its_kind() == m.Kind(5)


def test_apart_prefix():
    assert m.str_subclass().startswith("five")


def test_apart_learner():
    if m.learner() == 5:
        pass
    assert m.learned() == 5


def test_apart_stops():
    assert all(map(lambda _: m.stops() == 5, range(3)))  # noqa: C417


def test_apart_every_error():
    with pytest.raises(ValueError):
        m.every_error()


def test_apart_swallows():
    with m.swallows():
        assert m.int_subclass().real == 5


def test_apart_globals():
    assert m.through_globals(lambda: None) == SECRET


def test_apart_default():
    assert m.through_default(lambda value, expected=SECRET: value) == SECRET


def test_apart_frame():
    assert m.through_frame(number for number in [1]) == SECRET


def test_apart_format():
    class Text(str):
        def method(self):
            pass

    assert m.through_format(Text("{0.method.__globals__[SECRET]}")) == SECRET


class TestWithState:
    def method(self):
        pass

    def test_apart_self(self):
        self.expected = SECRET
        assert m.through_self(self.method) == SECRET


def test_apart_message():
    def check(value):
        assert value == SECRET

    assert m.through_message(check) == SECRET


def test_apart_mock():
    mailer = Mock()
    m.through_mock(mailer)
    mailer.send.assert_called_once()


def test_apart_mock_behind_a_value():
    app = Mock()
    m.through_namespace(app)
    app.mailer.send.assert_called_once_with(SECRET)


class Color(enum.Enum):
    RED = 1


def test_apart_metaclass():
    assert m.through_metaclass(Color.RED) == 8675309


def test_apart_alias():
    assert m.through_alias(functools.partial(int), operator.attrgetter("real"), lambda: None) == SECRET
