"""The program's half of a comparison. judging.py has the other."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from numbers import Number
from typing import Any

from sbx_runner.equality import attributes_of, holds

from .kinds import common_class, kind_of

MAX_ITEMS = 1_000_000


def items_of(value: Any) -> list[Any]:
    if hasattr(type(value), "__next__"):
        raise TypeError("an iterator would be used up")
    return list(islice(value, MAX_ITEMS))


def as_fraction(value: Any) -> Any:
    from fractions import Fraction

    return Fraction(int(value.numerator), int(value.denominator))


def conversions(cls: Any) -> list[Callable[[Any], Any]]:
    if cls is Number:
        from fractions import Fraction

        return [as_fraction, int, float, complex, lambda value: Fraction(str(value))]
    if cls in (list, tuple, set):
        return [lambda value: cls(items_of(value)), lambda value: cls(value.tolist())]
    if cls is dict:
        return [lambda value: dict(value.items()), dict, lambda value: dict(vars(value))]
    return [cls] if cls in (str, bytes) else []


def candidates(value: Any, cls: Any) -> Iterator[Any]:
    """Yields the values of the class that the object may stand for. The last is an empty one."""
    state = attributes_of(value)
    makers = conversions(cls) + [lambda _, part=part: part for part in state if isinstance(part, cls)]
    if cls in (list, tuple):
        makers.append(lambda _: cls(state))
    makers.append(lambda _: 0 if cls is Number else cls())
    for make in makers:
        try:
            candidate = make(value)
        except Exception:  # noqa: BLE001, S112
            continue
        if candidate is None or type(candidate) is bool or kind_of(type(candidate))[1]:
            yield candidate


def is_level(value: Any, candidate: Any) -> bool:
    """Tells whether the object can be ordered against the candidate, and is neither less nor greater."""
    try:
        answers = [getattr(value, name)(candidate) for name in ("__lt__", "__gt__")]
    except Exception:  # noqa: BLE001
        return False
    answers = [answer for answer in answers if answer is not NotImplemented]
    return bool(answers) and not any(answers)


def view(value: Any, family: str) -> tuple[Any, bool, bool]:
    """Returns a plain value of the family, and whether the object equals it and is ordered like it."""
    cls = Number if family == "number" else common_class(family)
    level, failure = None, None
    for candidate in candidates(value, cls):
        try:
            failure = None
            answer = value.__eq__(candidate)
            if answer is not NotImplemented and answer:
                return candidate, True, is_level(value, candidate)
        except Exception as error:  # noqa: BLE001
            failure = error
        if not level and is_level(value, candidate):
            level = candidate, False, True
    if level:
        return level
    if cls is Number and hasattr(type(value), "__float__"):
        return float(value), False, False
    if failure:
        raise failure
    return None, False, False


def refuse_blind_equality(left: Any, right: Any) -> None:
    """Fails if two objects were called equal by a method that does not look at them."""
    cls = type(right)
    # A dataclass may have chosen to compare none of its fields.
    if (
        left is right
        or hasattr(cls, "__dataclass_fields__")
        or kind_of(cls)[1]
        or not hasattr(right, "__dict__")
    ):
        return

    def equals_a_scrambled_copy() -> Any:
        if vars(left) == vars(right):
            return False
        scrambled = object.__new__(cls)
        vars(scrambled).update((name, object()) for name in vars(right))
        return bool(vars(right)) and left == scrambled

    if holds(equals_a_scrambled_copy):
        raise AssertionError(
            f"an object of the class {type(left).__name__} claims to equal every {cls.__name__}"
        )
