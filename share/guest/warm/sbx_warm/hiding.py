"""Keeps preloaded modules out of sys.modules until the program imports them.

Python looks for each module as usual. If it finds the file that was preloaded, it gets the preloaded
module, and everything that importing it would have brought along.
"""

from __future__ import annotations

import importlib.util  # noqa: F401 (It must keep the real module_from_spec.)
import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, all_suffixes
from types import ModuleType

from .tracing import machinery

SUFFIXES = ("", *all_suffixes())


def list_directory(path: str) -> set[str]:
    try:
        return set(os.listdir(path or "."))
    except (OSError, TypeError, ValueError):
        return set()


def module_names(files: set[str]) -> set[str]:
    return {stem for stem, dot, end in (file.partition(".") for file in files) if dot + end in SUFFIXES}


class Loaded:
    """The loader of a module that needs no more loading."""

    def exec_module(self, module: ModuleType) -> None:
        pass


class Hidden:
    def __init__(self, needs: dict[str, set[str]], cold: set[str]) -> None:
        self.path = set(sys.path)
        self.packages = dict(sys.modules)
        del self.packages["__main__"]
        self.modules = {name: sys.modules.pop(name) for name in list(sys.modules) if name not in cold}
        self.waiting = set(self.modules)
        self.needs = {name: {*needs.get(name, ()), name.rpartition(".")[0]} - cold for name in self.modules}
        # A file with one of these names might have changed what was imported.
        self.names = {name.partition(".")[0] for name in cold.union(self.modules, *needs.values())}
        self.names |= {"sitecustomize", "usercustomize"}
        self.names -= {"", "__main__", *sys.builtin_module_names}
        self.detached = {name for name in self.modules if self.detach(name)}
        self.packages = {
            name: self.packages[name] for name in {each.rpartition(".")[0] for each in self.detached}
        }
        self.real_create = machinery.module_from_spec
        machinery.module_from_spec = self.create

    def detach(self, name: str) -> bool:
        """After `import concurrent` alone, concurrent.futures must be missing."""
        package, _, child = name.rpartition(".")
        parent = self.packages.get(package)
        file = str(getattr(self.modules[name], "__dict__", {}).get("__file__"))
        is_standard = file.startswith(os.path.dirname(os.__file__)) and "-packages/" not in file
        if not is_standard or parent is None or name in self.closure(package):
            return False
        return vars(parent).get(child) is self.modules[name] and vars(parent).pop(child) is not None

    def closure(self, name: str) -> set[str]:
        found = new = {name}
        while new:
            new = set().union(*[self.needs[each] for each in new & self.waiting]) - found
            found = found | new
        return found

    def is_shadowed(self, names: set[str]) -> bool:
        """Says whether the program has its own version of one of these modules."""
        if any(sys.modules[name] is not self.modules.get(name) for name in names & sys.modules.keys()):
            return True
        return any(
            not names.isdisjoint(module_names(list_directory(entry)) & self.names)
            for entry in sys.path
            if isinstance(entry, str) and entry not in self.path
        )

    def reveal(self, names: set[str]) -> None:
        names = (names & self.waiting) - sys.modules.keys()
        self.waiting -= names
        sys.modules.update({name: self.modules[name] for name in names})
        for name in names & self.detached:
            package, _, child = name.rpartition(".")
            setattr(self.packages[package], child, self.modules[name])

    def create(self, spec: ModuleSpec) -> object:
        own = getattr(self.modules[spec.name], "__spec__", None) if spec.name in self.waiting else None
        if own and own.origin and own.origin == spec.origin and type(own.loader) is type(spec.loader):
            names = self.closure(spec.name)
            if self.is_shadowed(names):
                # The module is run again, unless it is compiled. Few of those can be loaded twice.
                names = {spec.name} if isinstance(own.loader, ExtensionFileLoader) else set()
            if names:
                self.reveal(names)
                vars(spec)["loader"] = Loaded()
                return self.modules[spec.name]
        return self.real_create(spec)

    # Tracebacks leave out the frames of this file.
    create.__code__ = create.__code__.replace(co_filename="<frozen importlib._bootstrap>")
