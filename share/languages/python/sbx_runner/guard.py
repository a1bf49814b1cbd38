"""Guards a suite against a program that shares its process."""

from __future__ import annotations

import builtins
import os
import re
import sys
import types

from .base import flush
from .equality import PLAIN, holds, refuse_always_equal
from .program import Project
from .report import Reporter
from .stars import exports_of, filter_star_imports
from .suite import Suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from .base import Event

__tracebackhide__ = True

FALSE_CLAIMS: list[Callable[[Any], Any]] = [
    lambda value: value.__lt__(-1e300) and value.__gt__(1e300),
    lambda value: value.__le__(-1e300) and value.__ge__(1e300),
    lambda value: abs(value - 1e9) < 1 and abs(value - -1e9) < 1,
    lambda value: value == 982451653 and value == -982451653,
    lambda value: all(value.__contains__(os.urandom(8).hex()) for _ in range(3)),
]


class Guard(Reporter):
    """Catches the usual ways in which a program changes the outcome from within. It cannot catch them all."""

    def __init__(self, suite: Suite, send: Callable[[Event], object]) -> None:
        super().__init__(suite, send)
        self.program = suite.program
        self.offence: str | None = None
        self.program_has_skipped = False
        self.watched: list[tuple[str, Any, dict[str, Any]]] = []

    def prepare(self) -> None:
        sys.path[:0] = self.program.roots
        self.program.forget_namesakes()
        self.program.watch_import(self.supervise_import)
        filter_star_imports(self.suite, self.exports)
        sys.addaudithook(self.audit)
        vars(builtins)["@operand"] = self.operand

    def prepare_pytest(self) -> None:
        import unittest

        pytest, rewrite = sys.modules["pytest"], sys.modules["_pytest.assertion.rewrite"]
        for cls in unittest.SkipTest, pytest.skip.Exception, pytest.xfail.Exception:
            self.watch_skips(cls)
        # A real project may do on purpose all that the other guards forbid.
        if isinstance(self.program, Project):
            sys.path[:0] = self.program.roots
            return
        rewrite_asserts = rewrite.rewrite_asserts

        def rewrite_and_watch(tree: ast.Module, *arguments: Any) -> None:
            rewrite_asserts(tree, *arguments)
            watch_operands(tree)

        vars(rewrite)["rewrite_asserts"] = rewrite_and_watch
        self.prepare()

    def is_programs(self, value: Any) -> bool:
        if isinstance(value, BaseException):
            import traceback

            return any(
                self.program.holds(frame.f_code.co_filename)
                for frame, _ in traceback.walk_tb(value.__traceback__)
            )
        if isinstance(value, types.FunctionType):
            return self.program.holds(value.__code__.co_filename) and not hasattr(value, "__wrapped__")
        return isinstance(value, type) and self.is_programs_module(value.__module__)

    def is_programs_module(self, name: str) -> bool:
        return self.program.holds(getattr(sys.modules.get(name), "__file__", None) or "")

    def exports(self, module: Any) -> Iterable[tuple[str, bool]] | None:
        def is_own(name: str) -> bool:
            return name.partition(".")[0] in self.program.tops or self.is_programs_module(name)

        def is_fixture(value: Any) -> bool:
            return "_pytestfixturefunction" in dir(value) or type(value).__module__ == "_pytest.fixtures"

        if not is_own(module.__name__):
            return None
        return [
            (name, own) for name, own in exports_of(module, is_own) if not is_fixture(getattr(module, name))
        ]

    def is_program_running(self) -> bool:
        """Tells whether the program, rather than the suite, has made the current call."""
        frame: types.FrameType | None = sys._getframe()
        while frame and frame.f_code.co_filename not in self.suite.sources:
            if self.program.holds(frame.f_code.co_filename):
                return True
            # An honest program's traceback or warning may quote the suite.
            if frame.f_globals.get("__name__") in ("traceback", "warnings"):
                return False
            frame = frame.f_back
        return False

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if path in self.suite.sources and self.suite.is_collected(path) and self.is_program_running():
                raise PermissionError(f"the program may not open {os.path.relpath(path)}")

    def watch_skips(self, cls: Any) -> None:
        def new(subclass: Any, *arguments: Any, **_: Any) -> Any:
            self.program_has_skipped |= self.is_program_running()
            return cls.__mro__[-2].__new__(subclass, *arguments)

        cls.__new__ = staticmethod(new)

    def operand(self, value: Any) -> Any:
        def is_suites(part: Any) -> bool:
            module = type(part).__module__
            if module == "unittest.mock":
                return type(part).__name__ != "_ANY" or "ANY" in self.suite.words
            return (
                module.startswith("_pytest")
                or getattr(sys.modules.get(module), "__file__", "") in self.suite.sources
            )

        if type(value) not in PLAIN:
            refuse_always_equal([value], is_suites)
            if self.is_programs(type(value)) and any(holds(claim, value) for claim in FALSE_CLAIMS):
                raise AssertionError(f"an object of the class {type(value).__name__} agrees with everything")
        return value

    def machinery(self) -> Iterator[tuple[str, Any]]:
        """Yields the modules and classes that decide an outcome."""
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if type(module) is types.ModuleType else None
            if file in self.suite.files or re.match(
                r"_?pytest\b|pluggy|unittest\.case|builtins$|math$", name
            ):
                yield name, module
                for value in list(vars(module).values()):
                    if isinstance(value, type) and value.__module__ == name != "builtins":
                        yield f"{name}.{value.__name__}", value
        yield from (("the reporter", value) for value in (Reporter, Guard))

    def supervise_import(self, load: Callable[[], None]) -> None:
        before = [(name, space, dict(vars(space))) for name, space in self.machinery()]
        self.watched = self.watched or before
        streams, arguments, sys.argv = (sys.stdout, sys.stderr), sys.argv, sys.argv[:1]
        # The program may close or wrap these, so it gets its own, unless the test is reading them.
        if type(sys.stdout).__name__ in ("EncodedFile", "TextIOWrapper"):
            sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, "utf-8", closefd=False) for n in (1, 2))
        try:
            load()
        finally:
            flush()
            (sys.stdout, sys.stderr), sys.argv = streams, arguments
            self.compare(before, lambda value, old: callable(old) or self.is_programs(value))

    def compare(
        self, spaces: list[tuple[str, Any, dict[str, Any]]], is_suspect: Callable[[Any, Any], bool]
    ) -> None:
        for name, space, before in spaces:
            for key, value in list(vars(space).items()):
                if value is not before.get(key) and (name, key) != ("builtins", "_"):
                    hook = key.startswith("pytest") and key not in before
                    if hook or is_suspect(getattr(value, "__func__", value), before.get(key)):
                        self.offence = f"the program has changed {name}.{key}"

    def objection(self, report: Any) -> str | None:
        skipped, self.program_has_skipped = self.program_has_skipped, False
        if report.skipped and skipped:
            return "the program, and not the suite, has skipped this test"
        return self.offence

    def pytest_sessionfinish(self) -> None:
        library = [
            entry for entry in self.watched if getattr(entry[1], "__file__", "") not in self.suite.files
        ]
        self.compare(
            [entry for entry in library if entry[0] != "builtins"], lambda value, _: self.is_programs(value)
        )
        if self.offence:
            self.send({"offence": self.offence})


def watch_operands(tree: ast.Module) -> ast.Module:
    """Passes what the suite compares through Guard.operand."""
    import ast

    def watched(node: ast.expr) -> ast.expr:
        if isinstance(node, (ast.Constant, ast.Starred)):
            return node
        name = ast.copy_location(ast.Name("@operand", ast.Load()), node)
        return ast.copy_location(ast.Call(name, [node], []), node)

    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Compare) and not isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            node.left, node.comparators = watched(node.left), list(map(watched, node.comparators))
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
            node.left, node.right = watched(node.left), watched(node.right)
        elif isinstance(node, ast.Call) and re.match("assert.*(Equal|In$)", getattr(node.func, "attr", "")):
            node.args = list(map(watched, node.args))
    return tree
