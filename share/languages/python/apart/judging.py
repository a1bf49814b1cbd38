"""Compares the program's objects with the suite's values, without showing those values to the program.

The program is told only the value's family, such as "number". It answers with a view: the one plain value
of that family which its object equals. The view is then compared here. So an object gains nothing that
returning the plain value would not gain.
"""

from __future__ import annotations

import operator
import os
import sys

from .kinds import is_common, kind_of, name_of
from .mirrors import has_value, is_handle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .client import Client

__tracebackhide__ = True

# A function that uses one of these names takes a difference in order to compare.
DISTANCES = frozenset(["abs", "fabs", "round", "isclose", "hypot", "sqrt"])
DICT_VIEWS: tuple[type, ...] = type({}.keys()), type({}.items())
NUMBERS = ("int", "float", "complex", "Fraction", "Decimal", "generic")


def is_plain(value: Any) -> bool:
    return value is None or (kind_of(type(value))[1] is not None and not isinstance(value, BaseException))


def family_of(value: Any) -> str:
    base = kind_of(type(value))[0]
    if base.__name__ in NUMBERS:
        return "number"
    if base is frozenset:
        return "builtins.set"
    return name_of(type(None) if value is None else dict if issubclass(base, dict) else base)


def own_method(handle: Any, name: str) -> Any:
    """Returns the method as the handle's plain base has it."""
    base = next(cls for cls in type(handle).__mro__ if is_common(cls))
    return getattr(base, name).__get__(handle)


class Judge:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.views: dict[tuple[int, str], tuple[Any, bool, bool]] = {}
        self.exchange = 0

    def view(self, handle: Any, family: str) -> tuple[Any, bool, bool]:
        """An object keeps its view until the program runs again, so `1 < x < 2` sees one number."""
        if self.exchange != self.client.exchanges:
            self.views.clear()
        key = id(handle), family
        if key not in self.views:
            value, equal, ordered = self.client.ask("view", handle, family)
            if is_handle(value) or not is_plain(value) or family_of(value) != family:
                value, equal, ordered = None, False, False
            self.views[key], self.exchange = (value, equal is True, ordered is True), self.client.exchanges
        return self.views[key]

    def compare(self, handle: Any, name: str, other: Any) -> Any:
        if is_handle(other):
            return self.client.ask("compare", handle, name, other)
        if has_value(handle):
            return own_method(handle, name)(other)
        if type(other) in DICT_VIEWS:
            other = set(other)
        sample = other.expected if type(other).__name__.startswith("Approx") else other
        # The suite's own objects get their turn, and decide for themselves.
        if not is_plain(sample):
            return NotImplemented
        value, equal, ordered = self.view(handle, family_of(sample))
        if equal if name in ("__eq__", "__ne__") else ordered:
            return getattr(operator, name)(value, other)
        return NotImplemented

    def subtract(self, handle: Any, name: str, other: Any) -> Any:
        """`abs(x - 0.3) < 1e-9` is a comparison too, but `money - 3` may be what the suite is testing."""
        if is_handle(other) or not is_plain(other) or family_of(other) not in ("number", "numpy.ndarray"):
            return self.client.call(handle, name, [other], {})
        number = handle if has_value(handle) else self.view(handle, "number")[0]
        if not self.is_measuring():
            result = self.client.call(handle, name, [other], {})
            if is_handle(result) or not is_plain(result) or family_of(result) != "number":
                return result
        if number is None or family_of(number) != "number":
            return NotImplemented
        if number is handle:
            return own_method(handle, name.replace("isub", "sub"))(other)
        return other - number if name == "__rsub__" else number - other

    def is_measuring(self) -> bool:
        frame = sys._getframe()
        while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
            frame = frame.f_back
        code = frame.f_code
        tolerances = any(type(constant) is float and 0 < abs(constant) <= 0.01 for constant in code.co_consts)
        return (
            code.co_filename not in self.client.suite.sources
            or tolerances
            or bool(DISTANCES & {*code.co_names})
        )

    def contains(self, handle: Any, item: Any) -> bool:
        """`key in cache` is a question for the program, but it must say no to items that it cannot have."""
        if issubclass(type(handle), (str, bytes)):
            return bool(own_method(handle, "__contains__")(item))
        if not self.client.call(handle, "__contains__", [item], {}):
            return False
        if self.has_all(handle, [os.urandom(8).hex() for _ in range(3)]):
            raise AssertionError(
                f"an object of the class {type(handle).__name__} claims to contain everything"
            )
        return True

    def has_all(self, handle: Any, decoys: list[Any]) -> bool:
        try:
            return all(self.client.call(handle, "__contains__", [decoy], {}) for decoy in decoys)
        except Exception:  # noqa: BLE001
            return False
