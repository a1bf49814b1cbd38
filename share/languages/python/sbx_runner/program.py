"""Which files are the program, and how they are imported."""

from __future__ import annotations

import os
import re
import sys
import types
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

from .base import WORKDIR, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

__tracebackhide__ = True


class Program:
    """`roots` are the directories from which it can be imported, and `tops` its first names from there."""

    def __init__(self, file: str | None) -> None:
        self.path = file and os.path.abspath(file)
        self.roots, self.tops = [WORKDIR], set()
        directory = WORKDIR
        for part in os.path.relpath(file).split("/") if file else ():
            self.tops.add(os.path.splitext(part)[0])
            directory = os.path.join(directory, part)
            marker = os.path.join(directory, "__init__.py")
            if self.path in (directory, marker) or os.path.exists(marker):
                break
            self.roots.append(directory)

    def holds(self, path: str) -> bool:
        return path == self.path

    def forget_namesakes(self) -> None:
        """Sees to it that a program called heapq.py is tested, and not the module that is already loaded."""
        for name in [name for name in sys.modules if name.partition(".")[0] in self.tops]:
            del sys.modules[name]

    def watch_import(self, around: Callable[[Callable[[], None]], None] = lambda load: load()) -> None:
        """Lets the program end its own import, as an unguarded `main()` does. What it has defined stays."""
        program = self

        class Loader(SourceFileLoader):
            def exec_module(self, module: types.ModuleType) -> None:
                def load() -> None:
                    try:
                        code = self.source_to_code(self.get_data(self.path), self.path)
                        exec(code, vars(module))  # noqa: S102
                    except (SystemExit, EOFError):
                        pass

                around(load)

        class Finder:
            def find_spec(self, name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
                if program.path and name.partition(".")[0] not in program.tops:
                    return None
                spec = PathFinder.find_spec(name, path)
                if not spec or not spec.origin or not program.holds(os.path.abspath(spec.origin)):
                    return None
                spec.loader = Loader(name, spec.origin)
                return spec

        sys.meta_path.insert(0, Finder())


class UnnamedProgram(Program):
    """Without --program, every module in the workdir that is not the suite's counts as the program."""

    def __init__(self, suite: str) -> None:
        super().__init__(None)
        self.suite = os.path.abspath(suite)

    def holds(self, path: str) -> bool:
        others = is_within(path, self.suite) or re.search(r"/(conftest\.py$|site-packages/|\.sbx/)", path)
        return is_within(path, WORKDIR) and not others


class Project(UnnamedProgram):
    """With `--program .`, the workdir is a whole project. Its helpers for tests count as the suite's."""

    def __init__(self, suite: str) -> None:
        super().__init__(suite)
        if not os.path.exists("src/__init__.py"):
            self.roots.append(os.path.abspath("src"))

    def holds(self, path: str) -> bool:
        return is_within(path, WORKDIR) and path != self.suite and "test" not in path[len(WORKDIR) :].lower()
