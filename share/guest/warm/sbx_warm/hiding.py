"""Keeps preloaded modules out of sys.modules until the program imports them.

Python looks for each module as usual. If it finds the file that was preloaded, it gets the preloaded
module, and everything that importing it would have brought along.
"""

from __future__ import annotations

import importlib.util  # noqa: F401 (It must keep the real module_from_spec.)
import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, all_suffixes
from os import listdir  # A test may put a mock in the place of os.listdir.
from types import ModuleType

from .tracing import machinery

SUFFIXES = ("", *all_suffixes())
NAMESPACE = vars(ModuleType)["__dict__"]


def list_directory(path: str) -> set[str]:
    try:
        return set(listdir(path or "."))
    except (OSError, ValueError):
        return set()


def module_names(files: set[str]) -> set[str]:
    return {stem for stem, dot, end in (file.partition(".") for file in files) if dot + end in SUFFIXES}


def namespace(module: object) -> dict[str, object]:
    """Even vars() can make a lazy module import others, as those of the package `py` do."""
    return NAMESPACE.__get__(module) if issubclass(type(module), ModuleType) else {}


def attribute(module: object, name: str) -> object:
    return namespace(module).get(name)


def is_standard(module: object) -> bool:
    file = str(attribute(module, "__file__"))
    return file.startswith(os.path.dirname(os.__file__)) and "-packages/" not in file


class Loaded:
    """The loader of a module that needs no more loading."""

    def exec_module(self, module: ModuleType) -> None:
        pass


class Hidden:
    def __init__(self, needs: dict[str, set[str]], cold: set[str], preloads: list[str]) -> None:
        """`cold` names the modules that Python itself starts with, which stay in sys.modules."""
        self.path, self.finders = set(sys.path), list(sys.meta_path)
        loaded = dict(sys.modules)
        self.modules = {name: sys.modules.pop(name) for name in loaded if name not in cold}
        self.waiting = set(self.modules)
        self.needs = {name: {*needs.get(name, ()), name.rpartition(".")[0]} - cold for name in self.modules}
        # A file with one of these names might have changed what was imported.
        self.names = {name.partition(".")[0] for name in cold.union(self.modules, *needs.values())}
        self.names |= {"sitecustomize", "usercustomize"}
        self.names -= {"", "__main__", *sys.builtin_module_names}
        self.parents: dict[str, object] = {}
        # The imports of compiled modules cannot all be traced, so other packages keep their children.
        for name, module in self.modules.items():
            if is_standard(module) or any(f"{each}.".startswith(f"{name}.") for each in preloads):
                self.detach(name, loaded.get(name.rpartition(".")[0]))
        self.real_create = machinery.module_from_spec
        machinery.module_from_spec = self.create

    def detach(self, name: str, parent: object) -> None:
        """After `import concurrent` alone, concurrent.futures must be missing."""
        package, _, child = name.rpartition(".")
        children = namespace(parent)
        if child in children and children[child] is self.modules[name] and name not in self.closure(package):
            del children[child]
            self.parents[name] = parent

    def closure(self, name: str) -> set[str]:
        """Returns the modules that importing this one would now ask for."""
        found = new = {name}
        while new:
            new = set().union(*[self.needs[each] for each in new & self.waiting]) - found
            found = found | new
        return found

    def origin(self, name: str) -> object:
        return getattr(attribute(self.modules.get(name), "__spec__"), "origin", None)

    def has_file_for(self, names: set[str]) -> bool:
        added = [entry for entry in sys.path if isinstance(entry, str) and entry not in self.path]
        suspects = names & self.names & module_names(set().union(*map(list_directory, added)))
        specs = map(PathFinder.find_spec, suspects)
        # A plain directory has no origin, and gives way to any module of its name.
        return any(spec and spec.origin not in (None, self.origin(spec.name)) for spec in specs)

    def has_hook_for(self, names: set[str]) -> bool:
        """A suite that runs apart imports the program through such a hook."""
        added = [each for each in sys.meta_path if each not in self.finders and hasattr(each, "find_spec")]
        try:
            return any(
                each.find_spec(name, None) for each in added for name in names if name and "." not in name
            )
        except Exception:  # noqa: BLE001
            return True

    def is_shadowed(self, names: set[str]) -> bool:
        """Says whether the program has its own version of one of these modules."""
        present = names & sys.modules.keys()
        return (
            any(sys.modules[name] is not self.modules.get(name) for name in present)
            or self.has_file_for(names - present)
            or self.has_hook_for(names - present)
        )

    def reveal(self, names: set[str]) -> None:
        names = (names & self.waiting) - sys.modules.keys()
        for name in names & self.parents.keys():
            setattr(self.parents[name], name.rpartition(".")[2], self.modules[name])
        sys.modules.update({name: self.modules[name] for name in names})
        self.waiting -= names

    def forget(self) -> None:
        self.waiting.clear()
        self.modules.clear()

    def is_preloaded(self, spec: ModuleSpec) -> bool:
        module = self.modules.get(spec.name)
        # Another thread may have revealed the module while this one looked for it.
        if spec.name not in self.waiting and sys.modules.get(spec.name) is not module:
            return False
        loader = getattr(attribute(module, "__spec__"), "loader", None)
        return (
            bool(spec.origin) and spec.origin == self.origin(spec.name) and type(spec.loader) is type(loader)
        )

    def create(self, spec: ModuleSpec) -> object:
        if self.is_preloaded(spec):
            names = self.closure(spec.name)
            if self.is_shadowed(names - {spec.name}):
                # The module is run again, unless it is compiled. Few of those can be loaded twice.
                names = {spec.name} if isinstance(spec.loader, ExtensionFileLoader) else set()
            if names:
                self.reveal(names)
                vars(spec)["loader"] = Loaded()
                return self.modules[spec.name]
        return self.real_create(spec)

    # Tracebacks leave out the frames of this file.
    create.__code__ = create.__code__.replace(co_filename="<frozen importlib._bootstrap>")
