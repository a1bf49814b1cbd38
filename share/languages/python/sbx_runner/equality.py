"""Finds an object that claims to equal everything."""

from __future__ import annotations

import os
import types
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

__tracebackhide__ = True


def attributes_of(value: Any) -> list[Any]:
    try:
        found = list(object.__getattribute__(value, "__dict__").values())
    except (AttributeError, TypeError):
        found = []
    for cls in type(value).__mro__:
        for slot in vars(cls).values() if "__slots__" in vars(cls) else ():
            if type(slot) is types.MemberDescriptorType and hasattr(value, slot.__name__):
                found.append(slot.__get__(value))
    return found


PLAIN = frozenset([type(None), bool, int, float, str, bytes])
CONTAINERS: list[Any] = [list, tuple, set, frozenset, dict]
MAX_SEARCHED = 1000


def holds(claim: Callable[..., Any], *arguments: Any) -> bool:
    """Puts a question that the suite has not asked, so its warnings and errors do not count."""
    import warnings

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return claim(*arguments) is True
        except Exception:  # noqa: BLE001
            return False


def equals_a_stranger(value: Any) -> bool:
    cls: Any = type(value)
    if type(cls.__eq__) is type(cls.__ne__) is types.WrapperDescriptorType:
        return False
    return any(
        holds(cls.__eq__, value, stranger) or holds(lambda other: cls.__ne__(value, other) is False, stranger)
        for stranger in (object(), os.urandom(8).hex())
    )


def refuse_always_equal(values: Iterable[Any], is_exempt: Callable[[Any], bool]) -> None:
    """Fails if the values, or their first parts, include an object that equals what it has never seen."""
    pending, met = list(values), set()
    for value in pending:  # This list grows meanwhile.
        cls: Any = type(value)
        if cls in PLAIN or id(value) in met or issubclass(cls, (type, types.ModuleType)) or is_exempt(value):
            continue
        met.add(id(value))
        if equals_a_stranger(value):
            raise AssertionError(f"an object of the class {cls.__name__} claims to equal everything")
        if len(pending) < MAX_SEARCHED:
            pending += attributes_of(value) if cls.__eq__ is not object.__eq__ else []
            for base in [base for base in CONTAINERS if issubclass(cls, base)]:
                pending += islice(dict.values(value) if base is dict else base.__iter__(value), MAX_SEARCHED)
