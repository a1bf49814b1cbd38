"""Makes the suite's imports of the program give modules whose attributes are on the other side."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

from sbx_runner.base import is_within
from sbx_runner.stars import RESERVED, filter_star_imports

from .kinds import UNSHARED
from .mirrors import is_dunder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .client import Client

__tracebackhide__ = True

IMPORT_ATTRIBUTES = (
    "__name__",
    "__spec__",
    "__loader__",
    "__package__",
    "__path__",
    "__file__",
    "__cached__",
)


class Importer:
    """A finder and a loader."""

    def __init__(self, client: Client) -> None:
        self.client, self.suite, self.program = client, client.suite, client.suite.program
        self.handles: dict[str, Any] = {}
        # The functions that came with an import. They hold until the program runs again.
        self.functions: dict[tuple[str, str], Any] = {}
        self.exchange = 0

    def install(self) -> None:
        # pytest tells a package by this file.
        if self.program.path and os.path.basename(self.program.path) == "__init__.py":
            os.makedirs(os.path.dirname(self.program.path), exist_ok=True)
            os.close(os.open(self.program.path, os.O_CREAT | os.O_WRONLY, 0o644))
        if not find_spec("numpy"):
            UNSHARED.add("numpy")
        sys.path[:0] = self.program.roots
        self.program.forget_namesakes()
        sys.meta_path.insert(0, self)
        filter_star_imports(self.suite, self.exports)

    def locate(self, name: str) -> str | None:
        """Returns the path, without its ending, at which the module is on the program's side."""
        for root in self.program.roots:
            stem = os.path.join(root, *name.split("."))
            if is_within(self.program.path or "", stem) or self.program.path == stem + ".py":
                return stem
            if os.path.exists(stem) or os.path.exists(stem + ".py"):
                return stem
        return None

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in self.program.tops:
            return None
        stem = self.locate(name)
        if stem and not is_within(self.program.path or "", stem):
            if stem + ".py" in self.suite.files or is_within(stem, self.suite.path):
                return None
            # The packages between the program's and the suite are not on the other side if they are empty.
            if is_within(self.suite.path, stem) and not os.path.isfile(stem + "/__init__.py"):
                return None
        spec = ModuleSpec(name, self)  # type: ignore[arg-type]
        if stem and (os.path.isdir(stem) or is_within(self.program.path or "", stem)):
            spec.submodule_search_locations, spec.origin = [stem], stem + "/__init__.py"
        elif stem:
            spec.origin = stem + ".py"
        spec.has_location = bool(stem)
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        importer = self

        class Remote(ModuleType):
            def __getattr__(self, name: str) -> Any:
                return importer.read(spec.name, name)

            def __setattr__(self, name: str, value: Any) -> None:
                if name in IMPORT_ATTRIBUTES:
                    super().__setattr__(name, value)
                elif value is not sys.modules.get(f"{spec.name}.{name}", self):
                    importer.client.ask("setattr", importer.handles[spec.name], name, value)
                elif value.__name__ not in importer.handles:
                    super().__setattr__(name, value)

            def __delattr__(self, name: str) -> None:
                importer.client.ask("delattr", importer.handles[spec.name], name)

            def __dir__(self) -> list[str]:
                names = importer.client.ask("dir", importer.handles[spec.name])
                return [name for name in names if not RESERVED.match(name) or is_dunder(name)]

            @property
            def __doc__(self) -> Any:  # type: ignore[override]
                return importer.read(spec.name, "__doc__")

        return Remote(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        try:
            handle, is_package, functions = self.client.ask("import", name, *UNSHARED)
        except BaseException:
            # A suite may catch this and skip, but the program is what it is there to test.
            if vars(module).get("__file__") == self.program.path:
                self.client.fault = self.client.fault or "the program could not be imported"
            raise
        self.handles[name] = handle
        self.client.stand_ins[id(module)] = handle
        if is_package is True:
            vars(module).setdefault("__path__", [])
        self.functions = {(name, key): value for key, value in functions if type(key) is str}
        self.exchange = self.client.exchanges

    def read(self, module: str, name: str) -> Any:
        # pytest looks in a package for hooks and marks.
        unasked = RESERVED.match(name) and name != "__doc__" and name not in self.suite.words
        if (
            unasked
            or name.startswith(("pytest", "_pytest"))
            or name in IMPORT_ATTRIBUTES
            or module not in self.handles
        ):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        if self.exchange == self.client.exchanges and (module, name) in self.functions:
            return self.functions[module, name]
        value = self.client.ask("getattr", self.handles[module], name)
        return next(
            (sys.modules.get(key, value) for key, handle in self.handles.items() if handle is value), value
        )

    def exports(self, module: ModuleType) -> list[tuple[str, bool]] | None:
        if module.__name__ not in self.handles:
            return None
        current = self.exchange == self.client.exchanges
        exports = self.client.ask("exports", self.handles[module.__name__])
        self.exchange += current
        return [(name, own is True) for name, own in exports if type(name) is str]
