"""The program's end of the link.

Nothing here guards the verdict, because the program can change all of it.
"""

from __future__ import annotations

import os
import sys
import time
from types import FunctionType

from sbx_runner.base import MACHINERY
from sbx_runner.equality import refuse_always_equal
from sbx_runner.program import Program
from sbx_runner.stars import exports_of

from .kinds import UNSHARED
from .link import Broken, Link
from .mirrors import is_dunder, is_handle
from .peer import Peer, special
from .streams import Streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

MAX_FRAMES = 20
leave, process = os._exit, os.getpid
READABLE = ("__name__", "__qualname__", "__doc__", "__dict__", "__members__", "__match_args__")


class Server(Peer):
    def __init__(self, link: Link, program: Program) -> None:
        super().__init__(link, parity=1)
        self.program, self.streams, self.pid = program, Streams(link), process()
        self.names: dict[int, tuple[str, Any]] = {}

    def serve(self) -> NoReturn:
        # The turn is free only while a request is being answered, so other threads can call back only then.
        self.turn.acquire()
        while True:
            verb, arguments = self.receive()
            self.streams.reopen()
            self.turn.release()
            reply = self.answer(verb, arguments)
            if process() != self.pid:
                leave(0)
            self.turn.acquire()
            self.send(*reply, suspects=arguments)
            del reply, arguments

    def receive(self) -> tuple[str, list[Any]]:
        try:
            return super().receive()
        except Broken:
            if process() != self.pid:
                raise RuntimeError("a child process cannot use the suite's objects") from None
            leave(0)

    def aside(self) -> Any:
        return self.streams.take()

    def failure(self, error: BaseException) -> Sequence[Any]:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename.startswith(MACHINERY):
            trace = trace.tb_next
        if not trace and not isinstance(error, SyntaxError):
            return error, ""
        import traceback

        report = traceback.TracebackException(type(error), error, trace, limit=-MAX_FRAMES)
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(MACHINERY)]
        return error, "".join(report.format())

    def forwards(self, name: str) -> bool:
        return not is_dunder(name) or name in READABLE

    def do_import(self, name: str, *unshared: str) -> tuple[Any, ...]:
        """Returns the module, whether it is a package, and its functions, which saves asking for each."""
        UNSHARED.update(unshared)
        __import__(name)
        module = sys.modules[name]
        space = getattr(module, "__dict__", {})
        functions = tuple((key, value) for key, value in space.items() if type(value) is FunctionType)
        return module, hasattr(module, "__path__"), functions

    def do_exports(self, module: Any) -> tuple[tuple[str, bool], ...]:
        return exports_of(module, lambda home: home.partition(".")[0] in self.program.tops)

    def do_compare(self, left: Any, name: str, right: Any) -> Any:
        from .views import refuse_blind_equality

        refuse_always_equal([left, right], is_handle)
        answer = special(left, name)(right)
        if (name == "__eq__" and answer is True) or (name == "__ne__" and answer is False):
            refuse_blind_equality(left, right)
        return answer

    def do_view(self, value: Any, family: str) -> tuple[Any, bool, bool]:
        from .views import view

        refuse_always_equal([value], is_handle)
        return view(value, family)

    def do_in_loop(self, verb: str, *arguments: Any) -> Any:
        from .coroutines import in_loop

        return in_loop(lambda: self.perform(verb, list(arguments)))

    def do_sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def do_seed(self, state: Any) -> None:
        __import__("random").setstate(state)

    def do_limit(self, frames: int) -> None:
        sys.setrecursionlimit(frames)

    def sort_of(self, member: Any) -> str:
        return "method" if type(member) is FunctionType else super().sort_of(member)

    def describe(self, value: Any) -> list[Any] | None:
        return ["named", self.names[id(value)][0]] if id(value) in self.names else super().describe(value)

    def look_up(self, name: str) -> Any:
        module, _, path = name.partition(":")
        __import__(module)
        value = sys.modules[module]
        for step in filter(None, path.split(".")):
            value = getattr(value, step)
        self.names[id(value)] = name, value
        return value

    def twin(self, module: str, qualname: str) -> type | None:
        found = getattr(sys.modules.get(module), qualname, None) if module != "__main__" else None
        return found if isinstance(found, type) and found is not type else None

    def rebuild(self, tag: str, *parts: Any) -> Any:
        if tag == "method":
            return getattr(*parts)
        if tag == "function":
            return self.rebuild_function(*parts)
        return super().rebuild(tag, *parts)

    def rebuild_function(self, number: int, source: str, defaults: Any, labels: Any, attributes: Any) -> Any:
        """Makes a real function with the callback's parameters, for programs that inspect it."""

        def call(*arguments: Any, **options: Any) -> Any:
            return self.call(self.table.by_number[number].value, "__call__", arguments, options)

        space: dict[str, Any] = {"__call": call}
        exec(source, space)  # noqa: S102
        function = space.pop("callback")
        function.__defaults__, function.__kwdefaults__ = defaults[0], dict(defaults[1]) or None
        function.__name__, function.__qualname__, function.__module__, function.__doc__, hints = labels
        function.__annotations__, function.__dict__ = dict(hints), attributes
        return self.table.accept(number, function).value


def serve(file: str) -> NoReturn:
    program = Program(file)
    server = Server(Link(), program)
    sys.argv = [file]
    sys.path[:1] = program.roots
    program.forget_namesakes()
    program.watch_import()
    try:
        server.serve()
    finally:
        leave(1)
