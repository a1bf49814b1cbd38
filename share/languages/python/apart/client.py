"""The tests' end of the link. It trusts nothing that arrives."""

from __future__ import annotations

import sys
import types

from .judging import Judge
from .kinds import built_in_base, is_common
from .lending import Rules, describe_callback, revealed
from .link import Broken, Link
from .mirrors import COMPARISONS, Method, is_dunder
from .peer import Peer
from .survey import CROSSING_MODULES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from sbx_runner.suite import Suite

__tracebackhide__ = True

# The program must not raise the exceptions of these, since they skip a test or end the run.
RUNNERS = frozenset(["unittest", "pytest", "hypothesis", "mock"])
GENERATORS = {"generator": types.GeneratorType, "async_generator": types.AsyncGeneratorType}
STEPS = ("__next__", "__anext__", "send", "throw", "asend", "athrow")
MAX_UNRELATED_BASES = 2


class ProgramLost(Exception):
    pass


def is_library(module: str) -> bool:
    top = module.partition(".")[0].lstrip("_")
    return top in CROSSING_MODULES and top not in RUNNERS


def is_failed_check(error: Any) -> bool:
    return isinstance(error, AssertionError) or any(
        c.__name__ == "OutcomeException" for c in type(error).__mro__
    )


class Client(Peer):
    predicates = frozenset(
        ["startswith", "endswith", "count", "index", "find", "issubset", "issuperset", "difference"]
    )

    def __init__(self, link: Link, suite: Suite) -> None:
        super().__init__(link, parity=0)
        self.suite, self.rules, self.judge = suite, Rules(suite), Judge(self)
        self.exchanges = 0
        # Why no test can pass any more, whatever the suite catches.
        self.fault: str | None = None
        self.lost = self.has_callbacks = False
        self.warnings: list[Any] = []
        self.names: dict[str, Any] = {}
        # By the id of a module on this side, the handle of the program's module.
        self.stand_ins: dict[int, Any] = {}
        self.methods: dict[Any, Any] = {}
        # By the id of an exception: the program's traceback of it, or the failed check that it stands for.
        self.traces: dict[int, tuple[BaseException, str]] = {}
        self.concealed: dict[int, tuple[BaseException, BaseException]] = {}

    # Requests to the program.

    def ask(self, verb: str, *arguments: Any) -> Any:
        is_step = verb == "poll" or (verb == "call" and arguments[1] in STEPS)
        asyncio = sys.modules.get("asyncio.events")
        if verb == "call" and asyncio and asyncio._get_running_loop():
            verb, arguments = "in_loop", (verb, *arguments)
        try:
            return super().ask(verb, *arguments)
        except (StopIteration, StopAsyncIteration) as stop:
            # This would quietly end a loop of the suite's, such as all(map(check, cases)).
            if is_step or built_in_base(type(stop)).__name__ in self.suite.words:
                raise
            raise RuntimeError(f"the program raised {type(stop).__name__}") from stop
        finally:
            if self.warnings:
                self.repeat_warnings()

    def repeat_warnings(self) -> None:
        import warnings

        warned, self.warnings = self.warnings, []
        for warning, line in warned:
            warnings.warn_explicit(warning, type(warning), self.suite.program.path or "", line)

    def send(self, verb: str, arguments: Sequence[Any], suspects: Sequence[Any] = ()) -> None:
        self.exchanges += 1
        self.guarded(super().send, verb, arguments, suspects)

    def receive(self) -> tuple[str, list[Any]]:
        return self.guarded(super().receive)  # type: ignore[no-any-return]

    def guarded(self, step: Any, *arguments: Any) -> Any:
        """Once a message has gone wrong, the sides no longer agree on anything."""
        if not self.lost:
            try:
                return step(*arguments)
            except BaseException as error:  # noqa: BLE001
                self.lose(str(error) if isinstance(error, Broken) else f"a message failed ({error!r})")
        raise ProgramLost(self.fault)

    def lose(self, why: str) -> None:
        if not self.lost:
            self.lost, self.fault = True, f"the program gave no answer: {why}"

    def conclude(self, verb: str, received: list[Any], arguments: Sequence[Any]) -> Any:
        first = received[0]
        if verb == "return" or (verb == "argument" and type(first) is int and 0 <= first < len(arguments)):
            return super().conclude(verb, received, arguments)
        if verb != "raise" or not issubclass(type(first), BaseException) or type(received[-1]) is not str:
            self.lose("it sent a malformed reply")
            raise ProgramLost(self.fault)
        if id(first) in self.concealed:
            raise self.concealed[id(first)][1]
        self.traces[id(first)] = first, received[-1]
        raise first

    def operate(self, handle: Any, name: str, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        if name in COMPARISONS:
            return self.judge.compare(handle, name, *arguments)
        if name in ("__sub__", "__rsub__", "__isub__"):
            return self.judge.subtract(handle, name, *arguments)
        if name == "__contains__":
            return self.judge.contains(handle, *arguments)
        if name in ("__exit__", "__aexit__") and self.conceal(arguments[1]) is not arguments[1]:
            # The program's context manager cannot swallow a failed check.
            result = super().operate(handle, name, [AssertionError, self.conceal(arguments[1])], options)
            return self.unsuppressed(result) if name == "__aexit__" else False
        return super().operate(handle, name, arguments, options)

    async def unsuppressed(self, leaving: Any) -> bool:
        await leaving
        return False

    def conceal(self, error: Any) -> Any:
        """The text of a failed check has the expected value, so the program gets a blank one."""
        if not is_failed_check(error) or id(error) in self.traces:
            return error
        if isinstance(error, AssertionError) and "AssertionError" in self.suite.words:
            return error
        blank = AssertionError()
        self.concealed[id(blank)] = blank, error
        return blank

    def forwards(self, name: str) -> bool:
        if is_dunder(name):
            local = (
                "__class__",
                "__cause__",
                "__context__",
                "__traceback__",
                "__notes__",
                "__init__",
                "__new__",
            )
            return name in ("__name__", "__doc__", "__dict__", "__match_args__") or (
                name in self.suite.words and name not in local
            )
        return not name.startswith(("_pytest", "pytest"))

    def take_aside(self, aside: Any) -> None:
        out, errors, *warned = aside
        for stream, data in (sys.stdout, out), (sys.stderr, errors):
            if data and hasattr(stream, "buffer"):
                stream.flush()
                stream.buffer.write(data)
                stream.flush()
            elif data:
                stream.write(bytes.decode(data, errors="replace"))
        self.warnings += [
            (warning, int(line)) for warning, line in warned if issubclass(type(warning), Warning)
        ]

    # Requests from the program.

    def perform(self, verb: str, arguments: list[Any]) -> Any:
        target, rest = arguments[0], arguments[1:]
        entry = self.table.by_id.get(id(target))
        if not entry or not self.table.is_ours(entry.number) or entry.copy:
            raise TypeError("that is not one of the suite's objects")
        if verb in ("getattr", "setattr", "delattr", "call"):
            rule = {"getattr": self.rules.may_read, "call": self.rules.may_call}.get(
                verb, self.rules.may_write
            )
            if type(rest[0]) is not str or not rule(target, rest[0]):
                raise AttributeError(f"the suite's {type(target).__name__} does not offer {rest[0]!r}")
        elif verb not in ("dir", "fields", "copy", "deepcopy", "start", "poll", "issubclass"):
            raise TypeError("there is no such request")
        return super().perform(verb, arguments)

    def do_call(self, target: Any, name: str, keywords: tuple[str, ...] | None, *values: Any) -> Any:
        places: list[int | str] = [*range(len(values) - len(keywords or ())), *(keywords or ())]
        arguments = [revealed(value, target, place) for value, place in zip(values, places)]
        return super().do_call(target, name, keywords, *arguments)

    def do_getattr(self, target: Any, name: str) -> Any:
        return dict(vars(target)) if name == "__dict__" else getattr(target, name)

    def do_dir(self, target: Any) -> tuple[str, ...]:
        return tuple(name for name in dir(target) if self.rules.may_read(target, name))

    def failure(self, error: BaseException) -> Sequence[Any]:
        return [self.conceal(error)]

    # Classes and functions.

    def describe(self, value: Any) -> list[Any] | None:
        if id(value) in self.stand_ins:
            return ["same", self.stand_ins[id(value)]]
        if type(value) is Method:
            return ["method", value.__self__, value.__name__]
        if name := self.library_name(value):
            self.names[name] = value
            return ["named", name]
        self.has_callbacks = True
        if type(value) is types.MethodType and self.methods.setdefault(value, value) is not value:
            return ["same", self.methods[value]]
        function = value.__func__ if type(value) is types.MethodType else value
        if type(function) is types.FunctionType:
            return ["function", self.table.add(value, False).number, *describe_callback(value, function)]
        return super().describe(value)

    def library_name(self, value: Any) -> str | None:
        """Names a module, class or function of the standard library, of which the program has its own."""
        if type(value) is types.ModuleType:
            return f"{value.__name__}:" if is_library(value.__name__) else None
        functions = types.FunctionType, types.BuiltinFunctionType, types.MethodDescriptorType
        if not (isinstance(value, type) and not is_common(value)) and type(value) not in functions:
            return None
        module = str(getattr(getattr(value, "__objclass__", value), "__module__", ""))
        found: Any = sys.modules.get(module) if is_library(module) else None
        for step in value.__qualname__.split("."):
            found = getattr(found, step, None)
        return f"{module}:{value.__qualname__}" if found is value else None

    def look_up(self, name: str) -> Any:
        return self.names[name]

    def twin(self, module: str, qualname: str) -> type | None:
        top = module.partition(".")[0].lstrip("_")
        if module == "builtins":
            return GENERATORS.get(qualname)
        if is_library(module) and top in self.suite.words and top not in self.suite.program.tops:
            __import__(top)
        space = getattr(sys.modules.get(module), "__dict__", {})
        cls = space.get(qualname)
        if (
            not isinstance(cls, type)
            or cls.__module__ != module
            or is_common(cls)
            or type(cls).__name__ == "Mirror"
        ):
            return None
        if any(base.__module__.partition(".")[0].lstrip("_") in RUNNERS for base in cls.__mro__):
            return None
        shared = space.get("__file__") in self.suite.sources and space["__file__"] not in self.suite.files
        return cls if is_library(module) or (shared and issubclass(cls, BaseException)) else None

    def vet_bases(self, bases: tuple[type, ...]) -> tuple[type, ...]:
        """An exception that claims to be of many unrelated types is of none of them."""
        claimed = {cls for base in bases for cls in base.__mro__ if is_common(cls) and cls is not object}
        leaves = [cls for cls in claimed if not any(cls in other.__mro__[1:] for other in claimed)]
        return (Exception,) if BaseException in claimed and len(leaves) > MAX_UNRELATED_BASES else bases
