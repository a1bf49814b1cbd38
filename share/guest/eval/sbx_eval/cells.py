"""Compiles and runs cells in one namespace, and describes their failures."""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import linecache
import os
import sys
import traceback
import types

from .awaiting import Awaiter

# The last expression is assigned to this name, which no cell can spell.
VALUE = "<value>"
OUR_DIRECTORY = os.path.dirname(os.path.dirname(__file__))


def keep_last_value(tree: ast.Module, code: str) -> None:
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr) or not last.end_lineno:
        return
    if not code.encode().splitlines()[last.end_lineno - 1][last.end_col_offset :].lstrip().startswith(b";"):
        target = ast.copy_location(ast.Name(VALUE, ast.Store()), last)
        tree.body[-1] = ast.copy_location(ast.Assign([target], last.value), last)


class Cells:
    def __init__(self, awaiter: Awaiter) -> None:
        # pickle and multiprocessing look for a cell's functions in this module.
        sys.modules["__main__"] = main = types.ModuleType("__main__")
        self.names = vars(main)
        self.names["__builtins__"] = builtins
        self.count = 0
        self.flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self.awaiter = awaiter

    def run(self, code: str) -> object:
        """Returns the value of the last expression, or None."""
        # The cell gives a coroutine if it awaits something, and otherwise has already run.
        coroutine = eval(self.compile(code), self.names)
        if coroutine is not None:
            self.awaiter.run(coroutine)
        value = self.names.pop(VALUE, None)
        if value is not None:
            vars(builtins)["_"] = value
        return value

    def compile(self, code: str) -> types.CodeType:
        self.count += 1
        name = f"<cell {self.count}>"
        lines = [line.decode() + "\n" for line in code.encode().splitlines()]
        linecache.cache[name] = len(code), None, lines, name
        tree = compile(code, name, "exec", self.flags | ast.PyCF_ONLY_AST, dont_inherit=True)
        keep_last_value(tree, code)
        compiled: types.CodeType = compile(tree, name, "exec", self.flags, dont_inherit=True)
        self.flags |= compiled.co_flags & __future__.annotations.compiler_flag
        return compiled


def exit_code(failure: BaseException | None) -> int:
    if isinstance(failure, SystemExit) and isinstance(failure.code, (int, type(None))):
        return (failure.code or 0) & 255
    return 1 if failure is not None else 0


def describe(failure: BaseException | None) -> str | None:
    """Returns the traceback, without our own frames. For sys.exit(), does as Python does."""
    if isinstance(failure, SystemExit):
        if not isinstance(failure.code, (int, type(None))):
            with contextlib.suppress(Exception):
                print(failure.code, file=sys.stderr)
        return None
    if failure is None:
        return None
    report = traceback.TracebackException.from_exception(failure)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(OUR_DIRECTORY)]
    return "".join(report.format())
