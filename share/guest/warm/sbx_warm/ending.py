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
        # Hooks run in reverse, so ours follows all but those that Python's start has registered.
        self.is_last = not atexit._ncallbacks()
        atexit.register(self.finish)

    def keep(self, hidden: Hidden, steps: object) -> None:
        self.hidden, self.steps = hidden, steps
        self.typing_caches = getattr(hidden.modules.get("typing"), "_cleanups", ())
        native.hold_for_ever(self)

    def begin(self) -> None:
        self.witness = Witness()

    def after(self, succeeded: bool) -> Callable[[], object]:
        """Returns the last step of a program that did not raise SystemExit.

        It calls no built-in function, since the program may have replaced any of them.
        """
        status = 0 if succeeded else 1
        if status and sys.__dict__.get("last_type") is KeyboardInterrupt:
            native.at_c_exit(native.address_of("raise"), SIGINT, None)
        else:
            self.status = status
        return partial(native.finalize_and_exit, status)

    def can_skip_teardown(self) -> bool:
        try:
            if not self.is_last or (sys.stdout, sys.stderr) != self.streams or needs_teardown():
                return False
            for stream in self.streams:
                stream.flush()
        except Exception:  # noqa: BLE001
            return False
        return True

    def let_go(self) -> None:
        """Lets the teardown reach the program's objects, which those of the snapshot may hold."""
        # A compiled module that the program never imported may keep `typing` and its caches alive.
        for clear_cache in self.typing_caches:
            clear_cache()
        self.hidden.forget()
        # What a finalizer prints is flushed only when nothing holds the stream any more.
        del self.streams
        gc.unfreeze()

    def finish(self) -> None:
        if sys._getframe().f_back:
            return  # The program has run the hooks itself, and goes on.
        if not self.can_skip_teardown():
            self.let_go()
        elif self.status is not None:
            native.exit_now(self.status)
        else:
            for name, module in self.hidden.modules.items():
                if sys.modules.get(name) is module:
                    del sys.modules[name]
