"""What the program may do to the objects that the suite hands it.

It may call them and use their operators. Of their attributes it gets only those that the suite's own classes
define, and the public ones of a few library classes. So no chain of attributes leads to a module, a frame,
a function's code or pytest.
"""

from __future__ import annotations

import re
import sys
from types import AsyncGeneratorType, CodeType, FunctionType, GeneratorType, MappingProxyType

from .kinds import is_common
from .mirrors import SPECIAL, Mirror, is_dunder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sbx_runner.suite import Suite

# The modules whose classes lead nowhere through their public attributes.
OPEN_MODULES = re.compile(r"_?(io|random|re|csv|hashlib|enum|abc|collections(\.abc)?)")
MOCK_CHECK = r"(\.\w+|\(\))*\.(assert_\w+|called|call_count|call_args\w*|mock_calls|method_calls)\b"
GENERATOR_METHODS = ("send", "throw", "close", "asend", "athrow", "aclose")
LABELS = ("__name__", "__qualname__", "__doc__")
VARARGS, VARKEYWORDS, COROUTINE = 0x4, 0x8, 0x80


class Default:
    """Hides a callback's default argument, which may be a value that the suite expects."""

    def __init__(self, value: Any, callback: Any, place: int | str) -> None:
        self.value, self.callback, self.place = value, callback, place


def revealed(argument: Any, callback: Any, place: int | str) -> Any:
    """Elsewhere than in its own place, a default stays hidden, or a callback could be made to return it."""
    is_home = type(argument) is Default and argument.callback is callback and argument.place == place
    return argument.value if is_home else argument


def is_mock(value: Any) -> bool:
    return any(cls.__name__ == "NonCallableMock" for cls in type(value).__mro__)


class Rules:
    def __init__(self, suite: Suite) -> None:
        self.suite = suite

    def is_suites(self, cls: type) -> bool:
        file = getattr(sys.modules.get(cls.__module__), "__dict__", {}).get("__file__")
        return file in self.suite.sources and type(cls) is not Mirror

    def is_open(self, cls: type) -> bool:
        return cls is MappingProxyType or bool(OPEN_MODULES.fullmatch(cls.__module__))

    def may_read(self, target: Any, name: str) -> bool:
        if name in LABELS:
            return True
        classes = target.__mro__ if isinstance(target, type) else type(target).__mro__
        # A format string can follow any attribute.
        if name in ("format", "format_map") and any(name in vars(cls) for cls in classes):
            return any(self.is_suites(cls) and name in vars(cls) for cls in classes)
        if is_mock(target):
            api = name.startswith(("_", "assert")) or name == "method_calls"
            return not api and not any(name in vars(cls) for cls in type(target).__mro__)
        if type(target) in (GeneratorType, AsyncGeneratorType):
            return name in GENERATOR_METHODS
        if is_dunder(name):
            return name == "__dict__" and not isinstance(target, type) and self.is_transparent(classes)
        for cls in classes:
            if name in vars(cls):
                return self.is_suites(cls) or (self.is_open(cls) and not name.startswith("_"))
        # A metaclass's methods are not the suite's. An enum's _convert_ reads any module's variables.
        if isinstance(target, type) and hasattr(type(target), name):
            return False
        return self.is_transparent(classes) or (self.is_open(classes[0]) and not name.startswith("_"))

    def is_transparent(self, classes: tuple[type, ...]) -> bool:
        """Tells whether all that an instance holds was put there by the suite."""
        return self.is_suites(classes[0]) and all(
            self.is_suites(cls) or self.is_open(cls) or is_common(cls) or cls.__module__ == "typing"
            for cls in classes
        )

    def may_write(self, target: Any, name: str) -> bool:
        if isinstance(target, type) or is_dunder(name) or name in LABELS or not self.may_read(target, name):
            return False
        if is_mock(target):
            # The program must not replace a mock whose calls the suite will check, nor one that leads to it.
            return not re.search(rf"\.{re.escape(name)}{MOCK_CHECK}", self.suite.text)
        return not callable(getattr(type(target), name, None))

    def may_call(self, target: Any, name: str) -> bool:
        # Calling cls[int] would call the class too.
        if name in SPECIAL and isinstance(target, type):
            return self.is_suites(target)
        if name in SPECIAL:
            return name not in ("__get__", "__set__", "__delete__")
        return self.may_read(target, name)


def stub_source(code: CodeType, skip: int) -> str:
    """Writes a function with the same parameters, less the first `skip`, that passes them all to `__call`."""
    names = iter(code.co_varnames)
    positional = [next(names) for _ in range(code.co_argcount)][skip:]
    keywords = [next(names) for _ in range(code.co_kwonlyargcount)]
    star = [f"*{next(names)}"] if code.co_flags & VARARGS else []
    stars = [f"**{next(names)}"] if code.co_flags & VARKEYWORDS else []
    parameters = ", ".join([*positional, *(star or ["*"] if keywords else star), *keywords, *stars])
    arguments = ", ".join([*positional, *star, *(f"{name}={name}" for name in keywords), *stars])
    if code.co_flags & COROUTINE:
        return f"async def callback({parameters}): return await __call({arguments})"
    return f"def callback({parameters}): return __call({arguments})"


def describe_callback(callback: Any, function: FunctionType) -> list[Any]:
    """Returns all that the program learns of a function, or of a method that is bound to it."""
    skip, values = int(callback is not function), function.__defaults__ or ()
    first = function.__code__.co_argcount - len(values) - skip
    positional = tuple(Default(value, callback, place) for place, value in enumerate(values, first)) or None
    keywords = tuple(
        (key, Default(value, callback, key)) for key, value in (function.__kwdefaults__ or {}).items()
    )
    hints = tuple(pair for pair in function.__annotations__.items() if isinstance(pair[1], (str, type)))
    return [
        stub_source(function.__code__, skip),
        (positional, keywords),
        (function.__name__, function.__qualname__, function.__module__, function.__doc__, hints),
        vars(function),
    ]
