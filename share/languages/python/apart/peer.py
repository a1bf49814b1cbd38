"""What both sides do: make requests, and answer the other side's while they wait.

The sides take turns. A message is [aside, verb, argument...], and the verb of a reply is "return", "raise"
or "argument". The aside carries what happened meanwhile, such as output.
"""

from __future__ import annotations

import _thread
import gc
import sys
from types import CoroutineType

from .codec import decode, encode
from .kinds import is_common, kind_of
from .link import Broken, Link
from .mirrors import SPECIAL, Mirror, make_mirror
from .table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

__tracebackhide__ = True

MAX_NESTING = 1000
# The frames that one request within another adds to the stack.
FRAMES_PER_REQUEST = 14


def special(target: Any, name: str) -> Any:
    """Looks up a special method as the interpreter does."""
    for cls in type(target).__mro__:
        if name in vars(cls):
            method = vars(cls)[name]
            return method.__get__(target, type(target)) if hasattr(type(method), "__get__") else method
    if name == "__getitem__":
        return lambda key: target[key]
    raise TypeError(f"{type(target).__name__!r} object has no {name}")


def without_collector(function: Callable[..., Any], *arguments: Any) -> Any:
    """A large message makes many objects and no garbage, so the collector would only double its cost."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        return function(*arguments)
    finally:
        if enabled:
            gc.enable()


class Peer:
    # A value's methods that are answered from the value, whatever its class has put in their place.
    predicates: frozenset[str] = frozenset()

    def __init__(self, link: Link, parity: int) -> None:
        self.link, self.table = link, Table(parity)
        self.turn = _thread.RLock()
        self.decoding = self.nesting = 0

    # The conversation.

    def ask(self, verb: str, *arguments: Any) -> Any:
        with self.turn:
            self.send(verb, arguments)
            while True:
                verb, received = self.receive()
                if verb in ("return", "argument", "raise"):
                    return self.conclude(verb, received, arguments)
                self.send(*self.answer_within(verb, received), suspects=received)

    def conclude(self, verb: str, received: list[Any], arguments: Sequence[Any]) -> Any:
        if verb == "raise":
            raise received[0]
        return received[0] if verb == "return" else arguments[received[0]]

    def send(self, verb: str, arguments: Sequence[Any], suspects: Sequence[Any] = ()) -> None:
        self.link.send(without_collector(encode, self, [self.aside(), verb, *arguments], suspects))

    def receive(self) -> tuple[str, list[Any]]:
        message = without_collector(decode, self, self.link.receive())
        if len(message) < 3 or type(message[1]) is not str:
            raise Broken("it sent a message without a verb")
        if message[0] is not None:
            self.take_aside(message[0])
        return message[1], message[2:]

    def answer_within(self, verb: str, arguments: list[Any]) -> tuple[str, Sequence[Any]]:
        self.nesting += 1
        sys.setrecursionlimit(sys.getrecursionlimit() + FRAMES_PER_REQUEST)
        try:
            if self.nesting > MAX_NESTING:
                return "raise", self.failure(RecursionError("maximum recursion depth exceeded"))
            return self.answer(verb, arguments)
        finally:
            self.nesting -= 1
            sys.setrecursionlimit(sys.getrecursionlimit() - FRAMES_PER_REQUEST)

    def answer(self, verb: str, arguments: list[Any]) -> tuple[str, Sequence[Any]]:
        try:
            result = self.perform(verb, arguments)
        except BaseException as error:  # noqa: BLE001
            return "raise", self.failure(error)
        # An immutable argument that is returned must be the same object, not an equal one.
        for index, argument in enumerate(arguments):
            if argument is result:
                return "argument", [index]
        return "return", [result]

    def perform(self, verb: str, arguments: list[Any]) -> Any:
        return getattr(self, f"do_{verb}")(*arguments)

    def failure(self, error: BaseException) -> Sequence[Any]:
        return [error]

    def aside(self) -> Any:
        return None

    def take_aside(self, aside: Any) -> None:
        raise NotImplementedError

    # What handles ask for.

    def call(self, target: Any, name: str, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        return self.ask("call", target, name, tuple(options) or None, *arguments, *options.values())

    def operate(self, handle: Any, name: str, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        if name == "__await__":
            return self.awaited(handle).__await__()
        if name in ("__exit__", "__aexit__"):
            arguments = *arguments[:2], None  # A traceback leads to frames.
        return self.call(handle, name, arguments, options)

    async def awaited(self, handle: Any) -> Any:
        from .coroutines import wait

        return await wait(self, handle)

    def forwards(self, name: str) -> bool:
        """Tells whether a handle asks the other side for the attribute."""
        raise NotImplementedError

    # The answers.

    def do_call(self, target: Any, name: str, keywords: tuple[str, ...] | None, *values: Any) -> Any:
        count = len(values) - len(keywords or ())
        if name != "__call__":
            target = special(target, name) if name in SPECIAL else getattr(target, name)
        return target(*values[:count], **dict(zip(keywords or (), values[count:])))

    def do_getattr(self, target: Any, name: str) -> Any:
        return getattr(target, name)

    def do_setattr(self, target: Any, name: str, value: Any) -> None:
        setattr(target, name, value)

    def do_delattr(self, target: Any, name: str) -> None:
        delattr(target, name)

    def do_dir(self, target: Any) -> tuple[str, ...]:
        return tuple(dir(target))

    def do_issubclass(self, cls: type, base: type) -> bool:
        return issubclass(cls, base)

    def do_fields(self, cls: type) -> tuple[str, ...]:
        return tuple(field.name for field in __import__("dataclasses").fields(cls))

    def do_copy(self, target: Any) -> Any:
        return __import__("copy").copy(target)

    def do_deepcopy(self, target: Any) -> Any:
        return __import__("copy").deepcopy(target)

    def do_start(self, awaitable: Any) -> Any:
        from .coroutines import start

        return start(awaitable)

    def do_poll(self, job: Any, cancel: bool) -> Any:
        from .coroutines import poll

        return poll(job, cancel)

    # What the codec asks about objects that are not plain values.

    def describe(self, value: Any) -> list[Any] | None:
        """Returns the value's node, unless it is an ordinary handle or class."""
        if type(value) is CoroutineType:
            return ["coroutine", self.table.add(value, False).number]
        return None

    def members(self, cls: type) -> list[str]:
        """Lists the names that the class adds to its common bases, each followed by its sort."""
        sorts: dict[str, str] = {}
        for base in reversed(cls.__mro__):
            common = is_common(base)
            for name, member in list(vars(base).items()):
                if common:
                    sorts.pop(name, None)
                elif type(name) is str:
                    sorts[name] = self.sort_of(member)
        return [word for pair in sorts.items() for word in pair]

    def sort_of(self, member: Any) -> str:
        return "none" if member is None else "other"

    def look_up(self, name: str) -> Any:
        """Returns the object of a name that is not a common class's."""
        raise NotImplementedError

    def twin(self, module: str, qualname: str) -> type | None:
        """Returns this side's own class of that name, if it may stand for the other side's."""
        raise NotImplementedError

    def instantiable(self, cls: type) -> type:
        """Returns the class if the other side may have instances and subclasses of it made here."""
        if type(cls) is Mirror or kind_of(cls)[0] is cls or is_common(cls):
            return cls
        if issubclass(cls, BaseException) and self.twin(cls.__module__, cls.__qualname__) is cls:
            return cls
        raise ValueError("a class cannot be used")

    def vet_bases(self, bases: tuple[type, ...]) -> tuple[type, ...]:
        return bases

    def rebuild(self, tag: str, *parts: Any) -> Any:
        if tag == "class":
            return self.rebuild_class(*parts)
        if tag == "handle":
            cls, number = parts
            return self.table.accept(number, object.__new__(self.instantiable(cls))).value
        if tag == "coroutine":
            from .coroutines import stand_in

            return stand_in(self, *parts)
        raise ValueError("a node has an unknown tag")

    def rebuild_class(self, number: int, module: str, qualname: str, bases: Any, *members: str) -> Any:
        if type(bases) is not tuple or {*map(type, (module, qualname, *members))} != {str}:
            raise ValueError("a class is badly described")
        cls = twin = self.twin(module, qualname)
        if not twin or not issubclass(twin, BaseException):
            bases = self.vet_bases(tuple(map(self.instantiable, bases)))
            cls = make_mirror(self, module, qualname, bases, dict(zip(members[::2], members[1::2])), twin)
        return self.table.accept(number, cls, copy=False).value
