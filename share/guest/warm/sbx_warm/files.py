"""Tells whether a sandbox's files would have made a cold Python start differently from the template's."""

from __future__ import annotations

import os
import sys

from . import Unfit
from .hiding import Hidden, attribute, list_directory, module_names


def is_writable(path: str) -> bool:
    while not os.path.exists(path):
        path = os.path.dirname(path) or "."
    return not os.statvfs(path).f_flag & os.ST_RDONLY


def signature(path: str) -> tuple[int, int] | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_size, info.st_mtime_ns


def search_for(program: str) -> list[str]:
    """Returns each path at which the interpreter is looked for, up to the one that has it."""
    paths = [os.path.join(directory, program) for directory in os.environ["PATH"].split(":")]
    for index, path in enumerate(paths):
        if os.access(path, os.X_OK):
            if not os.path.samefile(path, "/proc/self/exe"):
                raise Unfit(f"{path} is not the interpreter itself")
            return paths[: index + 1]
    raise Unfit(f"{program} is not on the PATH")


class Files:
    def __init__(self, program: str, hidden: Hidden) -> None:
        self.names = hidden.names
        self.listings = {entry: list_directory(entry) for entry in sys.path if is_writable(entry)}
        modules = [*sys.modules.values(), *hidden.modules.values()]
        sources = {attribute(module, "__file__") for module in modules}
        # An installer changes the listing too, and a large package has too many files to look at.
        paths = [path for path in sources if isinstance(path, str) and "/site-packages/" not in path]
        paths += search_for(program)
        user_site = getattr(sys.modules.get("site"), "USER_SITE", None)
        paths += [user_site] if user_site and not os.path.exists(user_site) else []
        self.signatures = {path: signature(path) for path in paths if is_writable(path)}
        entries = [*os.environ["PATH"].split(":"), *os.environ.get("PYTHONPATH", "/").split(":")]
        self.directory = None if all(map(os.path.isabs, entries)) else os.getcwd()
        for entry in [entry for entry in sys.path_importer_cache if is_writable(entry)]:
            del sys.path_importer_cache[entry]

    def has_changed(self, directory: str, before: set[str]) -> bool:
        now = list_directory(directory)
        if directory.endswith("/site-packages"):
            return now != before
        return not before <= now or not self.names.isdisjoint(module_names(now - before))

    def are_as_they_were(self, first: str | None) -> bool:
        """`first` is the directory that the program puts at the start of sys.path."""
        listings = self.listings if first is None else {os.path.abspath(first): set(), **self.listings}
        return (
            self.directory in (None, os.getcwd())
            and all(signature(path) == before for path, before in self.signatures.items())
            and not any(self.has_changed(*listing) for listing in listings.items())
        )
