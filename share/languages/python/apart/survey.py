"""Decides from the suite's text alone whether it needs to share a process with the program.

Each rule takes a node of the syntax tree, and returns what the suite does there that would go wrong apart.
"""

from __future__ import annotations

import ast
import re

from .kinds import KINDS
from .paths import file_uses
from .reading import Reading, called, last_name, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from sbx_runner.suite import Suite

# The modules that a suite can use apart. Each has a pattern for the names that it cannot use, which touch
# state that the sides do not share, or look inside an object. A pattern that starts with ! lists the others.
CROSSING_MODULES = {
    **dict.fromkeys(("abc", "array", "base64", "binascii", "bisect", "calendar", "cmath", "codecs"), ""),
    **dict.fromkeys(("collections", "copy", "csv", "datetime", "difflib", "enum", "errno", "fractions"), ""),
    **dict.fromkeys(("functools", "hashlib", "heapq", "hmac", "itertools", "json", "math", "numbers"), ""),
    **dict.fromkeys(("operator", "parameterized", "pathlib", "platform", "pprint", "re", "secrets"), ""),
    **dict.fromkeys(("statistics", "string", "struct", "textwrap", "unicodedata", "uuid", "warnings"), ""),
    **dict.fromkeys(("__future__", "pytest_asyncio", "zlib", "zoneinfo"), ""),
    "asyncio": "!run|gather|wait(_for)?|sleep|timeout|create_task|ensure_future|as_completed|.*Error|.*_loop",
    "builtins": "open",
    "contextlib": "chdir",
    "dataclasses": "fields",
    "decimal": ".*context",
    "hypothesis": r"stateful|strategies\.(builds|from_type)",
    "importlib": "!import_module",
    "inspect": "!isgenerator|isasyncgen|iscoroutine|isawaitable|isclass",
    "io": "open|FileIO|TextIOWrapper",
    "mock": "patch|AsyncMock|create_autospec",
    "numpy": r"random\.seed|(may_)?shares?_memory|seterr|errstate|load.*|save.*|ma|matrix|object_",
    "os": r"!sep|linesep|name|pardir|curdir|urandom|fspath|PathLike|getcwd|path$"
    r"|path\.(join|dirname|basename|abspath|realpath|normpath|split|splitext|sep|pardir)",
    "pytest": "MonkeyPatch",
    "random": "[gs]etstate",
    "sys": r"!path|version.*|hexversion|platform|maxsize|maxunicode|float_info|byteorder|implementation|exit"
    r"|exc_info|stdout|stderr|[gs]etrecursionlimit",
    "time": "perf_counter.*|process_time.*|tzset",
    "types": "!SimpleNamespace|GeneratorType|AsyncGeneratorType|CoroutineType|NoneType",
    "typing": "get_type_hints",
    "typing_extensions": "get_type_hints",
    "unittest": r"mock\.(patch|AsyncMock|create_autospec)",
}
# The link itself imports these when it needs them.
OUR_MODULES = {"asyncio", "copy", "dataclasses", "numbers", "traceback", *(n.split(".")[0] for n in KINDS)}
FIXTURES = r"monkeypatch|mocker|tmp_?(path|dir)\w*|caplog|pytester|fs|freezer|benchmark|(httpx|requests)_mock"
INTERNALS = "__(code|globals|closure|mro|bases|subclasses|traceback|annotations|defaults|file|builtins)__"
STREAMS_AND_PATH = ("sys.path", "sys.stdout", "sys.stderr", "sys.dont_write_bytecode")


def why_one_process(suite: Suite) -> str | None:
    for top in suite.program.tops & OUR_MODULES:
        return f"the program hides the library's {top}"
    for source in suite.sources.values():
        found = [(getattr(node, "lineno", 1), what) for node, what in findings(Reading(suite, source))]
        if found:
            return "{}:{} {}".format(source.name, *min(found))
    return None


def findings(reading: Reading) -> Iterator[tuple[ast.AST, str]]:
    for source, statement, module in reading.suite.foreign:
        if source is reading.source and module.partition(".")[0] not in CROSSING_MODULES:
            yield statement, f"imports {module}"
    for node in reading.nodes:
        for rule in RULES.get(type(node), ()):
            if what := rule(reading, node):
                yield node, what
    yield from file_uses(reading)
    if reading.source.path not in reading.suite.files:
        yield from shared_state(reading)


def shared_state(reading: Reading) -> Iterator[tuple[ast.AST, str]]:
    """The program may import this module too, and would get other classes and variables than the suite."""
    for node in reading.source.tree.body:
        if isinstance(node, ast.ClassDef):
            if not any(
                re.search("(Error|Exception|Warning|TestCase)$", last_name(base)) for base in node.bases
            ):
                yield node, f"defines the class {node.name}, which the program may use too"
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            is_empty = getattr(node.value, "elts", getattr(node.value, "keys", None)) == []
            if is_empty or called(node.value) in ("dict", "list", "set", "defaultdict", "deque", "object"):
                yield node, "has a variable that the program may use too"
    for inner in reading.nodes:
        if isinstance(inner, ast.Global):
            yield inner, "has a variable that the program may use too"


# Libraries and fixtures.


def uses_a_name(reading: Reading, node: ast.Name | ast.Attribute) -> str | None:
    parent = reading.parents[node]
    name = "" if isinstance(parent, ast.Attribute) else reading.full_name(node)
    top, _, rest = name.partition(".")
    pattern = CROSSING_MODULES.get(top) if top in reading.libraries else None
    if pattern and rest:
        is_listed = bool(re.match(rf"({pattern.lstrip('!')})(\.|$)", rest))
        if is_listed != pattern.startswith("!"):
            return f"uses {name}"
    if top == "enum" and called(parent) in ("isinstance", "issubclass"):
        return f"checks a class against {name}"
    if name == "asyncio.sleep" and getattr(reading.function_of(node), "name", "").startswith("test"):
        return "waits for the program's tasks"
    return None


def imports_all(reading: Reading, node: ast.ImportFrom) -> str | None:
    is_limited = CROSSING_MODULES.get(str(node.module).partition(".")[0])
    return f"imports all of {node.module}" if is_limited and node.names[0].name == "*" else None


def imports_by_name(reading: Reading, node: ast.Call) -> str | None:
    if called(node) not in ("importorskip", "import_module", "__import__") or not node.args:
        return None
    top = (text_of(node.args[0]) or "a module by name").partition(".")[0]
    return None if top in CROSSING_MODULES or top in reading.suite.program.tops else f"imports {top}"


def uses_a_fixture(reading: Reading, node: ast.arg | ast.Call) -> str | None:
    if isinstance(node, ast.arg):
        function = reading.function_of(node)
        names = [node.arg] if function and not reading.function_of(function) else []
    else:
        names = [
            text_of(name) or "" for name in node.args if called(node) in ("usefixtures", "getfixturevalue")
        ]
    found = [name for name in names if re.fullmatch(FIXTURES, name) and not reading.defines(name)]
    return f"uses the fixture {found[0]}" if found else None


def changes_a_module(reading: Reading, node: ast.Attribute | ast.Subscript | ast.Call) -> str | None:
    if called(node) in ("setattr", "delattr") and isinstance(node, ast.Call) and node.args:
        target = node.args[0]
    elif not isinstance(node, ast.Call) and not isinstance(node.ctx, ast.Load):
        target = node.value if isinstance(node, ast.Subscript) else node
    else:
        return None
    name = reading.full_name(target)
    # The program's own variables are set across the link.
    return None if name in ("", *STREAMS_AND_PATH) or reading.is_programs(target) else f"changes {name}"


def measures_time(reading: Reading, node: ast.BinOp) -> str | None:
    """A call across the link takes longer, which could fail a right program."""
    now = (
        reading.value_of(node.left)
        if isinstance(node.op, ast.Sub) and isinstance(node.right, ast.Name)
        else None
    )
    clock = reading.full_name(now.func) if isinstance(now, ast.Call) else ""
    return "measures time" if re.fullmatch(r"time\.(time|monotonic)(_ns)?", clock) else None


# The insides of the program's objects and classes.


def looks_inside(reading: Reading, node: ast.Attribute) -> str | None:
    is_inside = re.fullmatch(f"{INTERNALS}|assert(No)?Logs", node.attr)
    is_namespace = node.attr == "__dict__" and reading.is_programs(node.value) and not called(node.value)
    return f"uses {node.attr}" if is_inside or is_namespace else None


def inspects(reading: Reading, node: ast.Call) -> str | None:
    name = called(node)
    if name == "vars" and node.args and reading.full_name(node.args[0]):
        return "looks into a module or class"
    if name == "hash" and node.args and any(map(text_of, [node.args[0], *getattr(node.args[0], "elts", ())])):
        return "uses the hash of a string, which differs between processes"
    specs = [*node.args, *(keyword.value for keyword in node.keywords if str(keyword.arg).startswith("spec"))]
    if name.endswith("Mock") and reading.full_name(node.func) and any(map(reading.is_programs, specs)):
        return "makes a mock that passes for one of the program's objects"
    return None


def derives(reading: Reading, node: ast.ClassDef | ast.Call) -> str | None:
    if isinstance(node, ast.ClassDef):
        name, bases = node.name, [*node.bases, *(keyword.value for keyword in node.keywords)]
    elif called(node) == "type" and len(node.args) == 3:
        name, bases = "a class", getattr(node.args[1], "elts", [node.args[1]])
    else:
        return None
    return (
        f"derives {name} from a class of the program's" if any(map(reading.may_be_programs, bases)) else None
    )


def is_decorated(reading: Reading, node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> str | None:
    is_test = node.name.startswith("test") and not reading.function_of(node)
    if (is_test or isinstance(node, ast.ClassDef)) and any(map(reading.may_be_programs, node.decorator_list)):
        return f"lets the program decorate {node.name}"
    return None


def holds_a_descriptor(reading: Reading, node: ast.ClassDef) -> str | None:
    """A descriptor works on the insides of the class that it is in, and of its instances."""
    for statement in node.body if "Test" not in node.name else ():
        is_assignment = isinstance(statement, (ast.Assign, ast.AnnAssign))
        parts = (
            [getattr(statement, "value", None)] if is_assignment else getattr(statement, "decorator_list", [])
        )
        if any(part and reading.is_programs(part) for part in parts):
            return f"puts one of the program's objects in the class {node.name}"
    return None


# Comparisons that the program could answer only if it were shown the other value.


def tests_a_comparison(reading: Reading, node: ast.Compare) -> str | None:
    if isinstance(node.ops[0], (ast.Is, ast.IsNot, ast.In, ast.NotIn)):
        return None
    operands = [reading.value_of(node.left), reading.value_of(node.comparators[0])]
    for made, other in operands, operands[::-1]:
        if isinstance(made, ast.Call) and is_instance(reading, made) and not is_instance(reading, other):
            has_effect = isinstance(other, ast.Name) and expects_trouble(reading, node)
            if has_effect or converts(made, node.ops[0], other):
                return "tests how a class of the program's compares with plain values"
    return None


def is_instance(reading: Reading, node: ast.expr) -> bool:
    """Tells whether the expression looks like Version(...) or Version.parse(...)."""
    name = reading.full_name(node.func) if isinstance(node, ast.Call) and reading.is_programs(node) else ""
    return bool(re.search(r"\.[A-Z]", name))


def converts(made: ast.Call, operator: ast.cmpop, other: ast.expr) -> bool:
    """Is true of Version("1.0") == "1.0.0" and Version("1.9") < "1.10", which must parse the other side."""
    text = text_of(other)
    if isinstance(operator, (ast.Eq, ast.NotEq)):
        given = [text_of(argument) for argument in made.args]
        return (
            isinstance(operator, ast.Eq)
            and len(given) == 1
            and None not in (text, *given)
            and text not in given
        )
    return text is not None or isinstance(other, (ast.Tuple, ast.List, ast.Dict)) or called(other) == "dict"


def expects_trouble(reading: Reading, node: ast.AST) -> bool:
    block = reading.parents.get(reading.parents[node])
    opening = called(block.items[0].context_expr) if isinstance(block, ast.With) else ""
    return bool(re.search("raises|warns|deprecated", opening, re.IGNORECASE))


RULES: dict[type, list[Callable[[Reading, Any], str | None]]] = {
    ast.arg: [uses_a_fixture],
    ast.AsyncFunctionDef: [is_decorated],
    ast.Attribute: [uses_a_name, changes_a_module, looks_inside],
    ast.BinOp: [measures_time],
    ast.Call: [imports_by_name, uses_a_fixture, changes_a_module, inspects, derives],
    ast.ClassDef: [derives, is_decorated, holds_a_descriptor],
    ast.Compare: [tests_a_comparison],
    ast.FunctionDef: [is_decorated],
    ast.ImportFrom: [imports_all],
    ast.Name: [uses_a_name],
    ast.Subscript: [changes_a_module],
}
