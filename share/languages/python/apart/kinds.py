"""The classes whose instances cross by value, and how each is taken apart and put together.

Values are read through the base class, so that a subclass's own methods never run.
"""

from __future__ import annotations

import sys
from itertools import chain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

MAX_FRACTION_BITS = 1 << 20
MAX_PATTERN = 1 << 16


class Kind:
    """A value is made from its `parts`. A mutable one then gets its `content`, which may include itself.

    Each function takes the base class first. `keys` is the step between the items that get hashed.
    The subclasses of a `final` kind cross as handles.
    """

    def __init__(
        self,
        parts: Callable[[Any, Any], Iterable[Any]] = lambda base, value: (),
        build: Callable[..., Any] | None = None,
        content: Callable[[Any, Any], list[Any]] | None = None,
        fill: Callable[[Any, Any, list[Any]], object] | None = None,
        keys: int = 0,
        final: bool = False,
    ) -> None:
        self.parts, self.content, self.fill, self.keys, self.final = parts, content, fill, keys, final
        self.build: Callable[..., Any] = build or (blank if content else new)


def new(base: Any, cls: Any, *arguments: Any, **options: Any) -> Any:
    return base(*arguments, **options) if cls is base else base.__new__(cls, *arguments, **options)


def blank(base: Any, cls: Any) -> Any:
    return base.__new__(cls)


def empty(base: Any, cls: Any, *arguments: Any) -> Any:
    value = base.__new__(cls)
    base.__init__(value, *arguments)
    return value


def fields(names: str) -> Callable[[Any, Any], list[Any]]:
    return lambda base, value: [getattr(base, name).__get__(value) for name in names.split()]


def members(base: Any, value: Any) -> list[Any]:
    return list(base.__iter__(value))


def pairs(base: Any, value: Any) -> list[Any]:
    return list(chain.from_iterable(list(base.items(value))))


def raw(value: Any) -> str:
    return bytes(memoryview(value)).decode("latin-1")


def unraw(text: str) -> bytes:
    return str.encode(text, "latin-1")


def fill_sequence(base: Any, value: Any, items: Iterable[Any]) -> None:
    base.clear(value)
    base.extend(value, items)


def fill_set(base: Any, value: Any, items: list[Any]) -> None:
    set.clear(value)
    set.update(value, items)


def fill_mapping(base: Any, value: Any, items: list[Any]) -> None:
    base.clear(value)
    for key, item in zip(items[::2], items[1::2]):
        base.__setitem__(value, key, item)


def fill_array(base: Any, value: Any, items: list[Any]) -> None:
    del value[:]
    value.frombytes(unraw(*items))


def build_fraction(base: Any, cls: Any, numerator: int, denominator: int) -> Any:
    if min(int.bit_length(numerator), int.bit_length(denominator)) > MAX_FRACTION_BITS:
        raise ValueError("a fraction is too long")
    return new(base, cls, numerator, denominator)


def build_pattern(base: Any, cls: Any, pattern: str, flags: int) -> Any:
    import re

    if len(pattern) > MAX_PATTERN:
        raise ValueError("a pattern is too long")
    return re.compile(pattern, flags & ~re.DEBUG.value)


def build_folded(base: Any, cls: Any, fold: int, *arguments: Any) -> Any:
    return new(base, cls, *arguments, fold=fold)


def numpy_type(name: str) -> Any:
    dtype = sys.modules["numpy"].dtype(str.__str__(name))
    if dtype.kind not in "biufcmMSU":
        raise ValueError(f"arrays of {name} do not cross")
    return dtype


def build_numpy_scalar(base: Any, cls: Any, dtype: str, data: str) -> Any:
    return sys.modules["numpy"].frombuffer(unraw(data), numpy_type(dtype))[0]


def fill_numpy(base: Any, value: Any, items: list[Any]) -> None:
    value[...] = sys.modules["numpy"].frombuffer(unraw(*items), value.dtype).reshape(value.shape)


# The attributes that the built-in exceptions keep outside their __dict__.
ERROR_FIELDS = (
    *("errno", "strerror", "filename", "filename2", "code", "value", "name", "path", "msg", "lineno"),
    *("offset", "text", "encoding", "object", "start", "end", "reason"),
)


def built_in_base(cls: Any) -> Any:
    return next(base for base in cls.__mro__ if vars(sys.modules["builtins"]).get(base.__name__) is base)


def error_content(base: Any, error: Any) -> list[Any]:
    state = dict(object.__getattribute__(error, "__dict__"))
    for name in ERROR_FIELDS:
        field = getattr(built_in_base(type(error)), name, None)
        if field and field.__get__(error) is not None:
            state[name] = field.__get__(error)
    return [*fields("args __cause__ __context__ __suppress_context__")(base, error), *pairs(dict, state)]


def fill_error(base: Any, error: Any, items: list[Any]) -> None:
    if type(items[0]) is not tuple:
        raise ValueError("an exception has no arguments")
    for name, item in zip(("args", "__cause__", "__context__", "__suppress_context__"), items):
        getattr(BaseException, name).__set__(error, item)
    for name, item in zip(items[4::2], items[5::2]):
        if name in ERROR_FIELDS and hasattr(built_in_base(type(error)), name):
            getattr(built_in_base(type(error)), name).__set__(error, item)
        elif name == "__notes__" or not str.startswith(name, "__"):
            object.__getattribute__(error, "__dict__")[name] = item


def build_error(base: Any, cls: Any, *arguments: Any) -> Any:
    return built_in_base(cls).__new__(cls, *arguments)


CLOCK = "hour minute second microsecond tzinfo"
MAPPING = Kind(content=pairs, fill=fill_mapping, keys=2)
PATH = Kind(lambda base, path: [str(path)], final=True)
CONSTANT = Kind(final=True)

KINDS = {
    "builtins.NotImplementedType": CONSTANT,
    "builtins.ellipsis": CONSTANT,
    "builtins.int": Kind(
        lambda base, number: [int.__format__(number, "x")], lambda base, cls, text: new(base, cls, text, 16)
    ),
    "builtins.float": Kind(lambda base, number: [float.__float__(number)]),
    "builtins.complex": Kind(fields("real imag")),
    "builtins.str": Kind(
        lambda base, text: [str.__str__(text)], lambda base, cls, text: new(base, cls, str.__str__(text))
    ),
    "builtins.bytes": Kind(
        lambda base, data: [raw(data)], lambda base, cls, text: new(base, cls, unraw(text))
    ),
    "builtins.tuple": Kind(members, lambda base, cls, *items: new(base, cls, items)),
    "builtins.frozenset": Kind(members, lambda base, cls, *items: new(base, cls, items), keys=1),
    "builtins.range": Kind(fields("start stop step")),
    "builtins.slice": Kind(fields("start stop step")),
    "builtins.list": Kind(content=members, fill=fill_sequence),
    "builtins.set": Kind(content=members, fill=fill_set, keys=1),
    "builtins.dict": MAPPING,
    "builtins.bytearray": Kind(
        content=lambda base, data: [raw(data)],
        fill=lambda base, data, items: fill_sequence(base, data, unraw(*items)),
    ),
    "builtins.BaseException": Kind(build=build_error, content=error_content, fill=fill_error),
    "builtins.BaseExceptionGroup": Kind(fields("message exceptions"), build_error, error_content, fill_error),
    "collections.OrderedDict": MAPPING,
    "collections.Counter": MAPPING,
    "collections.defaultdict": Kind(
        fields("default_factory"),
        lambda base, cls, factory: empty(base, cls, factory),
        pairs,
        fill_mapping,
        2,
    ),
    "collections.deque": Kind(
        fields("maxlen"), lambda base, cls, maxlen: empty(base, cls, (), maxlen), members, fill_sequence
    ),
    "types.SimpleNamespace": Kind(
        content=lambda base, value: pairs(dict, vars(value)),
        fill=lambda base, value, items: fill_mapping(dict, vars(value), items),
        keys=2,
        final=True,
    ),
    "array.array": Kind(
        fields("typecode"),
        lambda base, cls, code: base(code),
        lambda base, data: [raw(data)],
        fill_array,
        final=True,
    ),
    "fractions.Fraction": Kind(fields("_numerator _denominator"), build_fraction),
    "decimal.Decimal": Kind(
        lambda base, number: [base.__str__(number)], lambda base, cls, text: new(base, cls, str.__str__(text))
    ),
    "datetime.date": Kind(fields("year month day")),
    "datetime.time": Kind(fields(f"fold {CLOCK}"), build_folded),
    "datetime.datetime": Kind(fields(f"fold year month day {CLOCK}"), build_folded),
    "datetime.timedelta": Kind(fields("days seconds microseconds")),
    "datetime.tzinfo": Kind(),
    "datetime.timezone": Kind(lambda base, zone: zone.__getinitargs__()),
    "zoneinfo.ZoneInfo": Kind(fields("key"), final=True),
    "uuid.UUID": Kind(lambda base, uuid: [uuid.hex], final=True),
    "re.Pattern": Kind(fields("pattern flags"), build_pattern),
    "pathlib.PosixPath": PATH,
    "pathlib.PurePosixPath": PATH,
    "pathlib.PureWindowsPath": PATH,
    "numpy.generic": Kind(lambda base, number: [number.dtype.str, raw(number.tobytes())], build_numpy_scalar),
    "numpy.ndarray": Kind(
        lambda base, array: [array.dtype.str, *array.shape],
        lambda base, cls, dtype, *shape: base(shape, numpy_type(dtype)),
        lambda base, array: [raw(array.tobytes())],
        fill_numpy,
        final=True,
    ),
}
UNLISTED = {"NotImplementedType": type(NotImplemented), "ellipsis": type(...), "NoneType": type(None)}
# The modules that the tests' side lacks, as it does those of --install. Their values cross as handles.
UNSHARED: set[str] = set()


def name_of(cls: type) -> str:
    # Python 3.13 keeps the paths in pathlib._local.
    return f"{str(cls.__module__).partition('._')[0]}.{cls.__qualname__}"


def common_class(name: str) -> type | None:
    """Returns the class of this name if both sides are sure to have it, and it is harmless to use."""
    module, _, last = name.rpartition(".")
    if module in UNSHARED:
        return None
    if name in KINDS and module != "builtins":
        return getattr(__import__(module), last)  # type: ignore[no-any-return]
    if module not in ("builtins", "numpy"):
        return None
    cls = UNLISTED.get(last) or vars(__import__(module)).get(last)
    if not isinstance(cls, type):
        return None
    family = BaseException if module == "builtins" else sys.modules["numpy"].generic
    return cls if name in KINDS or cls in (object, bool, type(None)) or issubclass(cls, family) else None


def is_common(cls: type) -> bool:
    return common_class(name_of(cls)) is cls


# Each class is kept beside its answer, so that its id is not used again.
KNOWN: dict[int, tuple[tuple[Any, Kind | None], type]] = {}


def kind_of(cls: type) -> tuple[Any, Kind | None]:
    """Returns the base class as which instances of the class cross, and its kind."""
    try:
        return KNOWN[id(cls)][0]
    except KeyError:
        base = next((c for c in cls.__mro__ if name_of(c) in KINDS and is_common(c)), object)
        kind = KINDS.get(name_of(base))
        KNOWN[id(cls)] = (object, None) if kind and kind.final and base is not cls else (base, kind), cls
        return KNOWN[id(cls)][0]


def kind_of_value(value: Any) -> tuple[Any, Kind | None]:
    base, kind = kind_of(type(value))
    if base.__module__ == "numpy" and value.dtype.kind in "OVT":
        return object, None
    return base, kind
