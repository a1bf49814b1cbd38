"""Ends the interpreter. Tearing down its modules can take longer than the program did.

That matters only if one of the program's objects has a finalizer, as a file with unwritten data has.
"""

from __future__ import annotations

import atexit
import gc
import sys
from _weakref import ref
from functools import partial
from io import IOBase
from signal import SIGINT
from types import FunctionType, GeneratorType, MethodType

from . import native
from .hiding import Hidden

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Their weak references only tidy tables of their own.
TIDY_MODULES = ("weakref", "_weakrefset", "importlib._bootstrap", "_frozen_importlib", "logging")


def has_last_wishes(thing: object) -> bool:
    if isinstance(thing, ref):
        callback = ref.__dict__["__callback__"].__get__(thing)
        is_python = isinstance(callback, (FunctionType, MethodType))
        return callback.__module__ not in TIDY_MODULES if is_python else not is_builtin_tidier(callback)
    if isinstance(thing, GeneratorType):
        return thing.gi_frame is not None
    return not (type(thing).__module__ == "_io" and isinstance(thing, IOBase) and thing.closed)


def is_builtin_tidier(callback: object) -> bool:
    return callback is None or getattr(callback, "__name__", "") == "_destroy"


class Witness:
    """One is made after the snapshot. If it is frozen too, the program has called gc.freeze()."""


def needs_teardown() -> bool:
    """Looks only at what the program has made, since the rest is frozen."""
    things = gc.get_objects()
    kinds = set(map(type, things))
    mortal = {kind for kind in kinds if issubclass(kind, ref) or hasattr(kind, "__del__")}
    return Witness not in kinds or any(has_last_wishes(thing) for thing in things if type(thing) in mortal)


class Ending:
    def __init__(self) -> None:
        self.status: int | None = None
        self.streams = sys.stdout, sys.stderr
        # It is registered before the modules' own hooks, so it runs after them.
        atexit.register(self.finish)

    def keep(self, hidden: Hidden, steps: object) -> None:
        self.hidden, self.steps = hidden, steps
        native.hold_for_ever(self)

    def begin(self) -> None:
        self.witness = Witness()

    def after(self, succeeded: bool) -> Callable[[], object]:
        """Returns the last step of a program that did not raise SystemExit."""
        if not succeeded and getattr(sys, "last_type", None) is KeyboardInterrupt:
            native.at_c_exit(native.address_of("raise"), SIGINT, None)
        else:
            self.status = int(not succeeded)
        return partial(native.finalize_and_exit, int(not succeeded))

    def can_skip_teardown(self) -> bool:
        try:
            if (sys.stdout, sys.stderr) != self.streams or needs_teardown():
                return False
            for stream in self.streams:
                stream.flush()
        except Exception:  # noqa: BLE001
            return False
        return True

    def finish(self) -> None:
        if not self.can_skip_teardown():
            # Frozen objects may hold the program's, as the caches of `typing` do. And what a finalizer
            # prints is flushed only when nothing holds the stream any more.
            self.hidden.modules.clear()
            del self.streams
            gc.unfreeze()
        elif self.status is not None:
            native.exit_now(self.status)
        else:
            for name, module in self.hidden.modules.items():
                if sys.modules.get(name) is module:
                    del sys.modules[name]
