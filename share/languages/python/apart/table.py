"""The objects that both sides know by a number: handles, and the values that each has a copy of."""

from __future__ import annotations

import sys
from operator import is_

from .kinds import kind_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

# Before each message, every shared value is searched for changes. That is paid for with credit, counted in
# items, so that many calls beside a large value do not take quadratic time. While the credit is short,
# only the values that the call itself names are searched.
FIRST_CREDIT = 5_000_000
CREDIT_PER_MESSAGE = 500
CREDIT_PER_NEW_ITEM = 4
ENTRY_COST = 20

ATOMS = frozenset([type(None), bool, int, float, str])


class Entry:
    """`seen` is the content that the other side has. A `copy` is useless once nothing here refers to it."""

    __slots__ = ("copy", "hashing", "number", "seen", "value")

    def __init__(self, number: int, value: Any, copy: bool) -> None:
        self.number, self.value, self.copy = number, value, copy
        self.seen: list[Any] | None = None
        self.hashing = 0, 0

    def has_changed(self) -> bool:
        if self.seen is None:
            return False
        base, kind = kind_of(type(self.value))
        assert kind and kind.content
        now, seen = kind.content(base, self.value), self.seen
        if len(now) == len(seen) == 1 and type(now[0]) is type(seen[0]) is str:
            return bool(now != seen)  # The text that stands for a buffer is new each time.
        return len(now) != len(seen) or not all(map(is_, now, seen))


class Table:
    """One side gives out the even numbers, and the other the odd ones."""

    def __init__(self, parity: int) -> None:
        self.last = parity
        self.by_number: dict[int, Entry] = {}
        self.by_id: dict[int, Entry] = {}
        self.cost, self.credit = 0, FIRST_CREDIT

    def is_ours(self, number: int) -> bool:
        return number % 2 == self.last % 2

    def add(self, value: Any, copy: bool) -> Entry:
        """Gives a number to one of this side's objects."""
        self.last += 2
        return self.enter(self.last, value, copy)

    def accept(self, number: int, value: Any, copy: bool = True) -> Entry:
        """Notes what stands here for one of the other side's objects."""
        if type(number) is not int or self.is_ours(number) or number in self.by_number:
            raise ValueError("an object has a wrong number")
        return self.enter(number, value, copy)

    def enter(self, number: int, value: Any, copy: bool) -> Entry:
        entry = self.by_number[number] = Entry(number, value, copy)
        self.by_id.setdefault(id(value), entry)
        self.grow(ENTRY_COST)
        return entry

    def grow(self, items: int) -> None:
        self.cost += items
        self.credit += CREDIT_PER_NEW_ITEM * max(items, 0)

    def remember(self, entry: Entry, content: list[Any]) -> None:
        if not issubclass(type(entry.value), BaseException):
            self.grow(len(content) - len(entry.seen or ()))
            entry.seen = content

    def drop(self, number: int) -> None:
        entry = self.by_number.pop(number)
        if self.by_id.get(id(entry.value)) is entry:
            del self.by_id[id(entry.value)]
        self.cost -= ENTRY_COST + len(entry.seen or ())

    def pay_for_search(self) -> bool:
        most = max(FIRST_CREDIT, CREDIT_PER_NEW_ITEM * self.cost)
        self.credit = min(self.credit + CREDIT_PER_MESSAGE, most)
        if self.credit < self.cost:
            return False
        self.credit -= self.cost
        return True

    def reachable(self, values: Iterable[Any]) -> list[Entry]:
        found, met, pending = [], set(), list(values)
        while pending:
            value = pending.pop()
            if id(value) in met:
                continue
            met.add(id(value))
            entry = self.by_id.get(id(value))
            if entry:
                found.append(entry)
            items = value if type(value) in (tuple, list) else entry and entry.seen
            if items and not ATOMS.issuperset(map(type, items)):
                pending += items
        return found

    def drop_unused(self) -> list[int]:
        dropped = []
        for number in list(self.by_number):
            # The two references are the entry's and the argument's.
            if self.by_number[number].copy and sys.getrefcount(self.by_number[number].value) <= 2:
                self.drop(number)
                dropped.append(number)
        return dropped
