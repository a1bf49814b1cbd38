"""Reads the suite's files, without running them."""

from __future__ import annotations

import os
import re
import sys

from .base import WORKDIR, is_within, walk
from .program import Program

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Iterator

__tracebackhide__ = True


class Unusable(Exception):
    """The suite cannot run, and the program is not the cause."""


class Source:
    def __init__(self, path: str) -> None:
        import ast

        self.path, self.name = path, os.path.relpath(path)
        with open(path, "rb") as file:
            self.bytes = file.read()
        self.tree = ast.parse(self.bytes, self.name)
        self.nodes = list(ast.walk(self.tree))

    def imports(self) -> Iterator[tuple[ast.stmt, str]]:
        """Yields each import with the module that it names. A relative name begins with dots."""
        import ast

        for node in self.nodes:
            if isinstance(node, ast.Import):
                yield from ((node, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node, "." * node.level + (node.module or "")


class Suite:
    """The suite's files, its conftest.py, and the user's modules that they import. None of it is run."""

    def __init__(self, path: str, program: Program) -> None:
        self.path, self.program = os.path.abspath(path), program
        if not os.path.exists(path):
            raise Unusable(f"there is no suite {path}")
        self.files = [file for file in walk(self.path) if not program.holds(file)] or [self.path]
        directory = self.path
        while directory != WORKDIR and is_within(directory := os.path.dirname(directory), WORKDIR):
            self.files += filter(os.path.isfile, [os.path.join(directory, "conftest.py")])
        self.sources: dict[str, Source] = {}
        self.foreign: list[tuple[Source, ast.stmt, str]] = []
        self.workdir_files: list[str] = []
        for file in self.files:
            if file.endswith(".py") or file == self.path != WORKDIR and os.path.isfile(file):
                self.read(file)
        self.text = "\n".join(source.bytes.decode(errors="replace") for source in self.sources.values())
        self.words = set(re.findall(r"\w+", self.text))

    def is_collected(self, file: str) -> bool:
        return file == self.path or bool(re.search(r"/(test_[^/]*|[^/]*_test|conftest)\.py$", file))

    def read(self, file: str) -> None:
        if file in self.sources or self.program.holds(file):
            return
        try:
            source = self.sources[file] = Source(file)
        except (SyntaxError, ValueError) as error:
            if self.is_collected(file):
                raise Unusable(f"the tests did not load: {os.path.relpath(file)}: {error}") from None
            return
        for node, module in source.imports():
            top = module.partition(".")[0]
            if top and top not in self.program.tops:
                files = self.files_of(top, os.path.dirname(file))
                if not files:
                    self.foreign.append((source, node, module))
                for local in files:
                    self.read(local)

    def files_of(self, top: str, near: str) -> list[str]:
        """Lists the files of the user's module or package of that name."""
        for directory in [near, os.path.dirname(self.path), self.path, *self.program.roots]:
            stem = os.path.join(directory, top)
            if os.path.isfile(stem + ".py"):
                return [stem + ".py"]
            if os.path.isfile(stem + "/__init__.py"):
                return [file for file in walk(stem) if file.endswith(".py")]
        if is_installed(top):
            return []
        # The suite may add any directory to sys.path.
        self.workdir_files = self.workdir_files or [file for file in walk(WORKDIR) if file.endswith(".py")]
        return [file for file in self.workdir_files if re.search(f"/{top}(/|.py$)", file[len(WORKDIR) :])]


def is_installed(top: str) -> bool:
    return top in sys.modules or any(
        finder.find_spec(top, None) for finder in sys.meta_path if hasattr(finder, "find_spec")
    )
