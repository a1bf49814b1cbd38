"""Compiles sbx's own test runner in advance, since a sandbox gets it as source and keeps no bytecode."""

from __future__ import annotations

import os
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def compile_tree(top: str) -> None:
    """Makes imports use this code, for as long as a file has the same path and text."""
    loader: Any = SourceFileLoader
    real, compiled = loader.source_to_code, {}
    for directory, _, names in os.walk(top):
        for path in (os.path.join(directory, name) for name in names if name.endswith(".py")):
            with open(path, "rb") as file:
                text = file.read()
            compiled[path, text] = compile(text, path, "exec", dont_inherit=True)

    def source_to_code(self: Any, data: Any, path: Any, *more: Any, **options: Any) -> Any:
        is_plain = type(data) is bytes and type(path) is str and not options
        return (is_plain and compiled.get((path, data))) or real(self, data, path, *more, **options)

    source_to_code.__code__ = source_to_code.__code__.replace(co_filename=real.__code__.co_filename)
    loader.source_to_code = source_to_code
