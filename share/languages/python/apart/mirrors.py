"""Handles, which stand for the other side's objects, and mirrors, which stand for its classes.

A mirror has the bases and the special methods of its original, so `isinstance`, `callable` and `except`
need no message. If one of its bases crosses by value, its handles are real instances of that base.
"""

from __future__ import annotations

from abc import ABCMeta

from .kinds import kind_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .peer import Peer

__tracebackhide__ = True

MAX_ANCESTORS = 100
ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or"
COMPARISONS = frozenset(["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"])
SPECIAL = COMPARISONS.union(
    [f"__{form}{name}__" for name in ARITHMETIC.split() for form in ("", "r", "i")],
    map("__{}__".format, ("neg", "pos", "abs", "invert", "round", "trunc", "floor", "ceil", "index", "bool")),
    map("__{}__".format, ("int", "float", "complex", "bytes", "str", "repr", "format", "hash", "fspath")),
    map("__{}__".format, ("len", "iter", "next", "reversed", "contains", "getitem", "setitem", "delitem")),
    map("__{}__".format, ("call", "enter", "exit", "await", "aiter", "anext", "aenter", "aexit", "missing")),
    ["__get__", "__set__", "__delete__"],
)


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_handle(value: Any) -> bool:
    return type(type(value)) is Mirror


class Original:
    """What is known of a mirror's original. `twin` is this side's class of the same name."""

    def __init__(self, peer: Peer, members: dict[str, str], twin: type | None) -> None:
        self.peer, self.members, self.twin = peer, members, twin


def original(cls: type) -> Original:
    return type.__getattribute__(cls, "__original__")  # type: ignore[no-any-return]


class Mirror(ABCMeta):
    def __new__(cls, name: str, bases: tuple[type, ...], space: dict[str, Any]) -> Any:
        if "__original__" not in space:
            raise TypeError(f"{name} cannot inherit from a class in another sandbox")
        return super().__new__(cls, name, bases, space)

    def __getattribute__(cls, name: str) -> Any:
        peer = original(cls).peer
        if name == "__dataclass_fields__" and name in original(cls).members:
            return dataclass_fields(peer.ask("fields", cls))
        if name in SPECIAL or name in ("__dict__", "__module__", "__name__", "__qualname__"):
            return type.__getattribute__(cls, name)
        if peer.forwards(name) and name != "_abc_impl" and id(cls) in peer.table.by_id:
            return peer.ask("getattr", cls, name)
        return type.__getattribute__(cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        if id(cls) in original(cls).peer.table.by_id:
            original(cls).peer.ask("setattr", cls, name, value)
        else:
            type.__setattr__(cls, name, value)

    def __delattr__(cls, name: str) -> None:
        original(cls).peer.ask("delattr", cls, name)

    def __call__(cls, /, *arguments: Any, **options: Any) -> Any:
        return original(cls).peer.call(cls, "__call__", arguments, options)

    def __getitem__(cls, key: Any) -> Any:
        return original(cls).peer.call(cls, "__getitem__", (key,), {})

    def __iter__(cls) -> Any:
        return original(cls).peer.call(cls, "__iter__", (), {})

    def __reversed__(cls) -> Any:
        return original(cls).peer.call(cls, "__reversed__", (), {})

    def __len__(cls) -> Any:
        return original(cls).peer.call(cls, "__len__", (), {})

    def __bool__(cls) -> bool:
        return True

    def __dir__(cls) -> Any:
        return original(cls).peer.ask("dir", cls)

    def __instancecheck__(cls, value: Any) -> bool:
        return cls.__class__.__subclasscheck__(cls, type(value))

    def __subclasscheck__(cls, other: type) -> bool:
        if type.__subclasscheck__(cls, other):
            return True
        # An abstract class or a protocol has subclasses that do not inherit from it.
        virtual = type(other) is Mirror and "_abc_impl" in original(cls).members
        return virtual and original(cls).peer.ask("issubclass", other, cls) is True


def dataclass_fields(names: tuple[str, ...]) -> Any:
    import dataclasses

    shape = type("Shape", (), {"__annotations__": dict.fromkeys(names, object), "__doc__": "Fields."})
    return vars(dataclasses.dataclass(init=False, repr=False, eq=False)(shape))["__dataclass_fields__"]


class Method:
    """A method of a handle. It is looked up and called in one exchange."""

    def __init__(self, handle: Any, name: str) -> None:
        self.__self__, self.__name__ = handle, name

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return original(type(self.__self__)).peer.call(self.__self__, self.__name__, arguments, options)

    def __getattribute__(self, name: str) -> Any:
        if name in ("__self__", "__name__", "__class__", "__call__"):
            return object.__getattribute__(self, name)
        return getattr(original(type(self.__self__)).peer.ask("getattr", self.__self__, self.__name__), name)

    def __eq__(self, other: object) -> bool:
        return type(other) is Method and other.__self__ is self.__self__ and other.__name__ == self.__name__

    def __hash__(self) -> int:
        return hash((id(self.__self__), self.__name__))

    def __repr__(self) -> str:
        return f"<bound method {type(self.__self__).__qualname__}.{self.__name__}>"


def is_local(handle: Any, name: str) -> bool:
    """Tells whether the attribute is answered on this side."""
    known = original(type(handle))
    if name in SPECIAL or not known.peer.forwards(name) or id(handle) not in known.peer.table.by_id:
        return True
    inherited = any(name in vars(base) for base in type(handle).__mro__ if type(base) is not Mirror)
    return inherited and not is_dunder(name) and (name not in known.members or name in known.peer.predicates)


def get_attribute(handle: Any, name: str) -> Any:
    known = original(type(handle))
    if name == "__class__":
        return known.twin or type(handle)
    if name == "__dataclass_fields__":
        return type(handle).__dataclass_fields__
    if is_local(handle, name):
        return object.__getattribute__(handle, name)
    if known.members.get(name) == "method":
        return Method(handle, name)
    return known.peer.ask("getattr", handle, name)


def set_attribute(handle: Any, name: str, value: Any) -> None:
    if issubclass(type(handle), BaseException) and is_dunder(name):
        BaseException.__setattr__(handle, name, value)
    else:
        original(type(handle)).peer.ask("setattr", handle, name, value)


def special_method(peer: Peer, name: str) -> Callable[..., Any]:
    def forward(handle: Any, /, *arguments: Any, **options: Any) -> Any:
        return peer.operate(handle, name, arguments, options)

    return forward


def make_mirror(
    peer: Peer,
    module: str,
    qualname: str,
    bases: tuple[type, ...],
    members: dict[str, str],
    twin: type | None,
) -> type:
    if sum(len(base.__mro__) for base in bases) > MAX_ANCESTORS:
        raise ValueError("a class has too many ancestors")
    space: dict[str, Any] = {
        name: None if members[name] == "none" else special_method(peer, name)
        for name in SPECIAL & members.keys()
    }
    # Without an equality of its own, a handle is hashed here as it is compared here.
    if "__eq__" not in members and space.get("__hash__"):
        del space["__hash__"]
    space.update(
        __original__=Original(peer, members, twin),
        __module__=module,
        __qualname__=qualname,
        __getattribute__=get_attribute,
        __setattr__=set_attribute,
        __delattr__=lambda handle, name: peer.ask("delattr", handle, name),
        __dir__=lambda handle: peer.ask("dir", handle),
        __copy__=lambda handle: peer.ask("copy", handle),
        __deepcopy__=lambda handle, memo: peer.ask("deepcopy", handle),
    )
    mirror: type = Mirror(qualname.rpartition(".")[2], bases, space)
    if isinstance(twin, ABCMeta):
        twin.register(mirror)
    return mirror


def has_value(handle: Any) -> bool:
    """Tells whether the handle is also a plain value, such as a named tuple."""
    return kind_of(type(handle))[1] is not None and not issubclass(type(handle), BaseException)
