"""Finds where a suite relies on sharing files with the program.

The suite may read its own data files. It may not hand over a path to them, nor use any other file.
"""

from __future__ import annotations

import ast
import os
import re

from .reading import Reading, called, last_name, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

READS = "open|read_text|read_bytes"
WRITES = "write_(text|bytes)"
QUERIES = "read_(text|bytes)|exists|is_(file|dir)|iterdir"
PATH_METHODS = f"open|{WRITES}|{QUERIES}|(mk|rm)dir|r?glob|unlink|touch|stat"
PATH_MAKERS = "Path|str|join|joinpath|with_name|resolve|absolute|abspath|realpath|normpath|fspath"
WRITING_MODE = "[rbt]*[wax+][rbt+]*"


def file_uses(reading: Reading) -> Iterator[tuple[ast.AST, str]]:
    suite = reading.suite
    data = [os.path.relpath(file, suite.path) for file in suite.files if not file.endswith(".py")]
    names = {name for path in data for name in path.split("/")} - {"."}
    reads: set[ast.AST] = set()
    for node in reading.nodes:
        text = text_of(node)
        if text and os.path.basename(text.rstrip("/")) in names and not is_only_read(reading, node, reads):
            yield node, f"may give the program the path of {text}"
        elif last_name(node) == "__file__" and reading.is_programs(reading.parents[node]):
            yield node, "gives the program its own path"
    for node in reading.nodes:
        if isinstance(node, ast.Call) and node not in reads and opens_a_file(reading, node):
            yield node, f"uses a file, with {called(node)}()"


def opens_a_file(reading: Reading, call: ast.Call) -> bool:
    if reading.is_programs(call):
        return False
    if isinstance(call.func, ast.Name) or reading.full_name(call.func) == "codecs.open":
        return called(call) == "open"
    if "pathlib" in reading.libraries:
        return bool(re.fullmatch(PATH_METHODS, called(call)))
    # The program may have returned the path.
    return bool(re.fullmatch(WRITES, called(call)) or (re.fullmatch(QUERIES, called(call)) and not call.args))


def is_only_read(
    reading: Reading, path: ast.AST, reads: set[ast.AST], followed: tuple[str, ...] = ()
) -> bool:
    """Follows a path to wherever it is used, and notes the calls that read it."""
    parent = reading.parents[path]
    if (
        isinstance(parent, ast.Call)
        and re.fullmatch(READS, called(parent))
        and not reading.is_programs(parent)
    ):
        reads.add(parent)
        arguments = [*parent.args, *(keyword.value for keyword in parent.keywords)]
        return not any(re.fullmatch(WRITING_MODE, text_of(argument) or "") for argument in arguments)
    if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name):
        name = parent.targets[0].id
        if name in followed:
            return True
        variables = [node for node in reading.nodes if isinstance(node, ast.Name) and node.id == name]
        uses = [node for node in variables if isinstance(node.ctx, ast.Load)]
        return bool(uses) and all(is_only_read(reading, use, reads, (*followed, name)) for use in uses)
    is_longer_path = isinstance(parent, (ast.BinOp, ast.Attribute, ast.JoinedStr, ast.FormattedValue))
    if is_longer_path or re.fullmatch(PATH_MAKERS, called(parent)):
        return is_only_read(reading, parent, reads, followed)
    return False
