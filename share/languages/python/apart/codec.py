"""Turns values into messages and back.

A message is the JSON array [nodes, fills, dropped, items]. An item is null, a boolean, a number, a string,
or [N] for the Nth node. A node names only earlier nodes, so neither direction needs recursion:

    ["shared", number]                      an object that has crossed before
    ["named", name]                         a class or function that the receiver has too
    ["object", class, number, part...]      a value, whose number keeps its identity
    ["same", item]                          that item again
    [tag, part...]                          a class, a handle or the like, which peer.py rebuilds

A fill, [number, item...], gives a mutable value its content. Cycles pass only through fills. `dropped` has
the numbers that the sender has forgotten.
"""

from __future__ import annotations

import json

from .kinds import common_class, is_common, kind_of, kind_of_value, name_of
from .link import Broken
from .mirrors import is_handle
from .table import ATOMS, Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from .peer import Peer

LONG = 1 << 63
# Hashing a key recurses in C, and visits a part once for each path to it.
MAX_KEY_DEPTH = 1000
FREE_HASHING = 1 << 22
HASHING_PER_BYTE = 16


class AsClass:
    """Marks a class that is sent as an object's class or as a base, and not as a value."""

    def __init__(self, cls: type) -> None:
        self.cls = cls


def is_atom(value: Any) -> bool:
    return -LONG < value < LONG if type(value) is int else type(value) in ATOMS


def are_atoms(values: Sequence[Any]) -> bool:
    types = set(map(type, values))
    if types == {int}:
        return bool(-LONG < min(values) and max(values) < LONG)
    return ATOMS >= types and (int not in types or all(map(is_atom, values)))


class Encoder:
    def __init__(self, peer: Peer) -> None:
        self.peer, self.table = peer, peer.table
        self.nodes: list[list[Any]] = []
        self.unfilled: list[Entry] = []
        self.classes: dict[int, AsClass] = {}
        # The items that name nodes, by the ids of their values. Those are kept, so that no id is used again.
        self.places: dict[int, list[int]] = {}
        self.kept: list[Any] = []

    def as_class(self, cls: type) -> AsClass:
        return self.classes.get(id(cls)) or self.classes.setdefault(id(cls), AsClass(cls))

    def items(self, values: Sequence[Any]) -> Sequence[Any]:
        if len(values) > 8 and are_atoms(values):
            return values
        return [
            value if is_atom(value) else self.places.get(id(value)) or self.place(value) for value in values
        ]

    def place(self, root: Any) -> list[int]:
        """Adds the nodes of the value's parts, and then its own."""
        places, pending = self.places, [(root, self.node(root), 1)]
        while pending:
            value, node, start = pending.pop()
            for index in range(start, len(node)):
                part = node[index]
                if id(part) in places:
                    node[index] = places[id(part)]
                elif not is_atom(part):
                    pending += (value, node, index), (part, self.node(part), 1)
                    break
            else:
                places[id(value)] = [len(self.nodes)]
                self.nodes.append(node)
                self.kept.append(value)
        return places[id(root)]

    def node(self, value: Any) -> list[Any]:
        if type(value) is AsClass:
            return self.class_node(value.cls)
        if id(value) in self.table.by_id:
            return ["shared", self.table.by_id[id(value)].number]
        base, kind = kind_of_value(value)
        if not kind:
            node = self.peer.describe(value)
            if node:
                return node
            if issubclass(type(value), type):
                return ["same", self.as_class(value)]
            return ["handle", self.as_class(type(value)), self.table.add(value, False).number]
        cls = type(value)
        # A base's own code may have made an instance of a mirror, which then has no original.
        by_value = cls is base or base.__module__ == "numpy" or is_handle(value)
        entry = self.table.add(value, by_value)
        if kind.content:
            self.unfilled.append(entry)
        return ["object", self.as_class(base if by_value else cls), entry.number, *kind.parts(base, value)]

    def class_node(self, cls: type) -> list[Any]:
        if id(cls) in self.table.by_id:
            return ["shared", self.table.by_id[id(cls)].number]
        if is_common(cls):
            return ["named", name_of(cls)]
        bases = tuple(map(self.as_class, cls.__bases__))
        names = str(cls.__module__), cls.__qualname__
        return ["class", self.table.add(cls, False).number, *names, bases, *self.peer.members(cls)]

    def fills(self) -> list[list[Any]]:
        fills = []
        for entry in self.unfilled:  # This list grows meanwhile.
            base, kind = kind_of(type(entry.value))
            assert kind and kind.content
            content = kind.content(base, entry.value)
            self.table.remember(entry, content)
            fills.append([entry.number, *self.items(content)])
        return fills


def encode(peer: Peer, values: Sequence[Any], suspects: Iterable[Any] = ()) -> bytes:
    """`suspects` are searched for changes even if there is no credit to search everything."""
    table, encoder = peer.table, Encoder(peer)
    thorough = not peer.decoding and table.pay_for_search()
    if thorough:
        encoder.unfilled = list(filter(Entry.has_changed, list(table.by_number.values())))
    elif not peer.decoding:
        encoder.unfilled = list(filter(Entry.has_changed, table.reachable([*values, *suspects])))
    items = encoder.items(values)
    message = [encoder.nodes, encoder.fills(), [], items]
    del encoder
    if thorough:
        message[2] = table.drop_unused()
    return to_json(message).encode("utf-8", "surrogatepass")


to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Decoder:
    def __init__(self, peer: Peer, length: int) -> None:
        self.peer, self.table = peer, peer.table
        self.values: list[Any] = []
        # What it costs to hash each node, and how deep that goes.
        self.costs: list[tuple[int, int]] = []
        self.unfilled: set[int] = set()
        self.budget = FREE_HASHING + HASHING_PER_BYTE * length

    def items(self, items: list[Any]) -> list[Any]:
        if ATOMS.issuperset(map(type, items)):
            return items
        # Whatever else an item is, it fails here or names some earlier node.
        return [item if type(item) in ATOMS else self.values[item[0]] for item in items]

    def measure(self, items: list[Any]) -> tuple[int, int]:
        weight, depth = len(items), 0
        for item in items:
            if type(item) is list:
                cost = self.costs[item[0]]
                weight, depth = weight + cost[0], max(depth, cost[1])
            elif type(item) is str:
                weight += len(item) >> 4
        return min(weight, LONG), depth + 1

    def pay_for_keys(self, items: list[Any], keys: list[Any]) -> None:
        weight, depth = self.measure(items)
        self.budget -= weight
        if self.budget >= 0 and depth <= MAX_KEY_DEPTH and len(keys) > 16:
            # Each key is compared with all the earlier ones that have its hash.
            earlier: dict[int, int] = {}
            for item, code in zip(items, map(hash, keys)):
                count = earlier[code] = earlier.get(code, -1) + 1
                if count:
                    self.budget -= count * self.measure([item])[0]
        if self.budget < 0 or depth > MAX_KEY_DEPTH:
            raise ValueError("the keys of a set or dict are too costly to hash")

    def add_node(self, node: list[Any]) -> None:
        tag, *parts = self.items(node)
        cost = 0, 0
        if tag == "shared":
            entry = self.table.by_number[parts[0]]
            value, cost = entry.value, entry.hashing
        elif tag == "same":
            [value], cost = parts, self.measure(node)
        elif tag == "named":
            value = common_class(parts[0]) or self.peer.look_up(parts[0])
        elif tag == "object":
            cost = self.measure(node)
            value = self.build(node[3:], cost, *parts)
        else:
            value = self.peer.rebuild(tag, *parts)
        self.values.append(value)
        self.costs.append(cost)

    def build(self, items: list[Any], cost: tuple[int, int], cls: Any, number: int, *parts: Any) -> Any:
        base, kind = kind_of(self.peer.instantiable(cls))
        if not kind:
            raise ValueError("a class's instances do not cross by value")
        if kind.content:
            self.unfilled.add(number)
        elif kind.keys:
            self.pay_for_keys(items, list(parts))
        entry = self.table.accept(number, kind.build(base, cls, *parts))
        entry.hashing = cost
        return entry.value

    def fill(self, fill: list[Any]) -> None:
        entry, content = self.table.by_number[fill[0]], self.items(fill[1:])
        value = entry.value
        base, kind = kind_of(type(value))
        if not kind or not kind.fill or not kind.content:
            raise ValueError("a value cannot be filled")
        if entry.seen is None and entry.number not in self.unfilled:
            raise ValueError("a value cannot be changed")
        self.unfilled.discard(entry.number)
        if kind.keys:
            self.pay_for_keys(fill[1 :: kind.keys], content[:: kind.keys])
        kind.fill(base, value, content)
        self.table.remember(entry, kind.content(base, value))


def decode(peer: Peer, line: bytes) -> list[Any]:
    """Returns a message's items, or raises Broken."""
    decoder = Decoder(peer, len(line))
    peer.decoding += 1
    try:
        nodes, fills, dropped, items = message = json.loads(line.decode("utf-8", "surrogatepass"))
        if {*map(type, message), *map(type, nodes), *map(type, fills)} != {list}:
            raise ValueError("an array is missing")
        for node in nodes:
            decoder.add_node(node)
        for fill in fills:
            decoder.fill(fill)
        if decoder.unfilled:
            raise ValueError("a value has no content")
        for number in dropped:
            peer.table.drop(number)
        return decoder.items(items)
    except Broken:
        raise
    except Exception as error:  # noqa: BLE001
        raise Broken(f"it sent a malformed message ({type(error).__name__}: {error!s:.200})") from None
    finally:
        peer.decoding -= 1
