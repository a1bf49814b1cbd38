"""Decides from the suite's text alone whether it needs to share a process with the program."""

from __future__ import annotations

import ast
import builtins
import os
import re

from .kinds import KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from run_tests import Source, Suite

    Finding = tuple[ast.AST, str]

# The modules that a suite can use apart. Each has a pattern for the names that it cannot use, which touch
# state that the sides do not share, or look inside an object. A pattern that starts with ! lists the others.
CROSSING_MODULES = {
    **dict.fromkeys(("abc", "array", "base64", "binascii", "bisect", "calendar", "cmath", "codecs"), ""),
    **dict.fromkeys(("collections", "copy", "csv", "datetime", "difflib", "enum", "errno", "fractions"), ""),
    **dict.fromkeys(("functools", "hashlib", "heapq", "hmac", "hypothesis", "itertools", "json", "math"), ""),
    **dict.fromkeys(("numbers", "operator", "parameterized", "pathlib", "platform", "pprint", "re"), ""),
    **dict.fromkeys(("secrets", "statistics", "string", "struct", "textwrap", "unicodedata", "uuid"), ""),
    **dict.fromkeys(("__future__", "pytest_asyncio", "warnings", "zlib", "zoneinfo"), ""),
    "asyncio": "!run|gather|wait|wait_for|sleep|timeout|create_task|ensure_future|as_completed|.*Error|.*_loop",
    "builtins": "open",
    "contextlib": "chdir",
    "dataclasses": "fields",
    "decimal": ".*context",
    "io": "open|FileIO|TextIOWrapper",
    "mock": "patch|AsyncMock|create_autospec",
    "numpy": r"random\.seed|shares_memory|may_share_memory|seterr|errstate|load.*|save.*|ma|matrix",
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
OUR_MODULES = {name.partition(".")[0] for name in KINDS} | {"asyncio", "copy", "dataclasses", "numbers", "traceback"}
FIXTURES = r"monkeypatch|mocker|tmp_?(path|dir)(_factory)?|caplog|pytester|testdir|fs|freezer|benchmark|\w+_mock"
INTERNALS = r"__(code|globals|closure|mro|bases|subclasses|traceback|annotations|defaults|file|builtins)__"
LOGS = "assertLogs|assertNoLogs"
READS = ("open", "read_text", "read_bytes")
# These methods are a path's only if the suite has paths.
FILE_METHODS = r"write_(text|bytes)|exists|is_(file|dir)|(mk|rm|iter)dir|r?glob|unlink|touch|stat|symlink_to"
PATH_CALLS = r"Path|str|join|joinpath|with_name|resolve|absolute|abspath|realpath|normpath|fspath"


def why_one_process(suite: Suite) -> str | None:
    for top in suite.program.tops.intersection(OUR_MODULES):
        return f"the program hides the standard library's {top}"
    for source in suite.sources.values():
        findings = [(getattr(node, "lineno", 1), what) for node, what in Survey(suite, source).findings()]
        if findings:
            line, what = min(findings)
            return f"{source.name}:{line} {what}"
    return None


def last_name(node: ast.AST | None) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


class Survey:
    def __init__(self, suite: Suite, source: Source) -> None:
        self.suite, self.source, self.nodes = suite, source, source.nodes
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.foreign = {module.partition(".")[0] for _, _, module in suite.foreign}
        # The full name of each thing that the file imports.
        self.origins: dict[str, str] = {}
        for node in self.nodes:
            for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
                top = alias.name.partition(".")[0]
                if isinstance(node, ast.ImportFrom):
                    self.origins[alias.asname or top] = f"{'.' * node.level}{node.module or ''}.{alias.name}"
                else:
                    self.origins[alias.asname or top] = alias.name if alias.asname else top

    def full_name(self, node: ast.AST) -> str:
        """Returns a name such as os.path.join, or "" if the expression does not begin with an import."""
        if isinstance(node, ast.Attribute):
            owner = self.full_name(node.value)
            return owner and f"{owner}.{node.attr}"
        return self.origins.get(node.id, "") if isinstance(node, ast.Name) else ""

    def is_programs(self, node: ast.AST) -> bool:
        """Tells whether the expression may name one of the program's classes or functions."""
        while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
            node = node.func if isinstance(node, ast.Call) else node.value
        name = last_name(node)
        if name in self.origins:
            if self.origins[name].startswith("."):
                return not self.is_defined(self.origins[name].rpartition(".")[2])
            top = self.origins[name].partition(".")[0]
            return top in self.suite.program.tops and not self.is_defined(name)
        return not hasattr(builtins, name) and not self.is_defined(name)

    def is_defined(self, name: str) -> bool:
        """Tells whether the suite defines a class, a function or a library's object of that name."""
        libraries = "|".join(self.foreign | {"TypeVar", "namedtuple"})
        return bool(re.search(rf"\b(class|def) +{name}\b|\b{name} *= *({libraries})\b", self.suite.text))

    def findings(self) -> Iterator[Finding]:
        for source, statement, module in self.suite.foreign:
            if source is self.source and module.partition(".")[0] not in CROSSING_MODULES:
                yield statement, f"imports {module}"
        for node in self.nodes:
            for what in self.uses(node), self.changes(node), self.extends(node), self.compares(node), self.times(node):
                if what:
                    yield node, what
        yield from self.file_uses()
        if self.source.path not in self.suite.files:
            yield from self.shared_state()

    def uses(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.arg) and re.fullmatch(FIXTURES, node.arg) and not self.is_defined(node.arg):
            return f"uses the fixture {node.arg}"
        if isinstance(node, ast.Call) and last_name(node.func) in ("usefixtures", "getfixturevalue"):
            for argument in node.args:
                if isinstance(argument, ast.Constant) and re.fullmatch(FIXTURES, str(argument.value)):
                    return f"uses the fixture {argument.value!s}"
        if isinstance(node, ast.Call) and last_name(node.func) in ("importorskip", "__import__") and node.args:
            top = str(getattr(node.args[0], "value", "a module by name")).partition(".")[0]
            return None if top in CROSSING_MODULES or top in self.suite.program.tops else f"imports {top}"
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            return f"imports all of {node.module}" if CROSSING_MODULES.get(str(node.module).split(".")[0]) else None
        if isinstance(node, ast.Attribute) and re.fullmatch(f"{INTERNALS}|{LOGS}", node.attr):
            return f"uses {node.attr}"
        if isinstance(node, ast.Call) and last_name(node.func) in ("vars", "hash") and node.args:
            if last_name(node.func) == "vars" and self.full_name(node.args[0]):
                return "looks into a module or class"
            if any(isinstance(getattr(part, "value", None), (str, bytes)) for part in (node.args[0], *getattr(node.args[0], "elts", ()))):
                return "uses the hash of a string, which differs between processes"
        if isinstance(node, (ast.Name, ast.Attribute)) and not isinstance(self.parents[node], ast.Attribute):
            return self.uses_name(node, self.full_name(node))
        return None

    def uses_name(self, node: ast.AST, name: str) -> str | None:
        top, _, rest = name.partition(".")
        pattern = CROSSING_MODULES.get(top) if top in self.foreign else None
        if pattern and rest and bool(re.match(rf"({pattern.lstrip('!')})(\.|$)", rest)) != pattern.startswith("!"):
            return f"uses {name}"
        parent = self.parents[node]
        if top == "enum" and isinstance(parent, ast.Call) and last_name(parent.func) in ("isinstance", "issubclass"):
            return f"checks a class against {name}"
        if name == "asyncio.sleep" and getattr(self.function_of(node), "name", "").startswith("test"):
            return "waits for the program's tasks"
        return None

    def function_of(self, node: ast.AST) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        while node in self.parents:
            node = self.parents[node]
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                return node
        return None

    def changes(self, node: ast.AST) -> str | None:
        target = None
        if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            target = node if isinstance(node, ast.Attribute) else node.value
        elif isinstance(node, ast.Call) and last_name(node.func) in ("setattr", "delattr") and node.args:
            target = node.args[0]
        name = self.full_name(target) if target else ""
        if not name or name in ("sys.path", "sys.stdout", "sys.stderr", "sys.dont_write_bytecode"):
            return None
        # The program's own variables are set across the link.
        return None if name.partition(".")[0] in self.suite.program.tops else f"changes {name}"

    def extends(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.ClassDef):
            if any(map(self.is_programs, [*node.bases, *(keyword.value for keyword in node.keywords)])):
                return f"derives {node.name} from a class of the program's"
        if isinstance(node, ast.Call) and last_name(node.func) == "type" and len(node.args) == 3:
            bases = getattr(node.args[1], "elts", [node.args[1]])
            return "derives a class from one of the program's" if any(map(self.is_programs, bases)) else None
        if isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
            is_test = node.name.startswith("test") and not self.function_of(node)
            if (is_test or isinstance(node, ast.ClassDef)) and any(map(self.is_programs, node.decorator_list)):
                return f"lets the program decorate {node.name}"
        # A descriptor works on the insides of the instances of the class that it is in.
        if isinstance(self.parents.get(node), ast.ClassDef) and not self.is_test_class(self.parents[node]):
            made = [node.value] if isinstance(node, (ast.Assign, ast.AnnAssign)) else getattr(node, "decorator_list", [])
            if any(part and self.is_named_in_program(part) for part in made):
                return "puts one of the program's objects in a class"
        return None

    def is_test_class(self, node: ast.AST) -> bool:
        return "Test" in str(getattr(node, "name", ""))

    def is_named_in_program(self, node: ast.AST) -> bool:
        name = self.full_name(node.func if isinstance(node, ast.Call) else node)
        return name.partition(".")[0] in self.suite.program.tops

    def compares(self, node: ast.AST) -> str | None:
        """Finds a test of how a class compares with text or a container, for which it would need that value."""
        if not isinstance(node, ast.Compare) or isinstance(node.ops[0], (ast.Is, ast.IsNot, ast.In, ast.NotIn)):
            return None
        operands = [self.value_of(operand) for operand in (node.left, node.comparators[0])]
        for made, other in operands, operands[::-1]:
            if not isinstance(made, ast.Call) or not self.is_instance(made) or self.is_instance(other):
                continue
            is_text = isinstance(other, ast.Constant) and isinstance(other.value, str)
            is_container = isinstance(other, (ast.Tuple, ast.List, ast.Dict)) or last_name(getattr(other, "func", None)) == "dict"
            if isinstance(node.ops[0], (ast.Eq, ast.NotEq)):
                texts = [part.value for part in made.args if isinstance(part, ast.Constant) and isinstance(part.value, str)]
                needed = is_text and isinstance(node.ops[0], ast.Eq) and len(texts) == 1 and other.value not in texts
            else:
                needed = is_text or is_container
            if needed or (isinstance(other, ast.Name) and self.expects_trouble(node)):
                return "tests how a class of the program's compares with plain values"
        return None

    def value_of(self, node: ast.AST) -> ast.AST:
        """Returns what was last assigned to a variable in its function, or else the expression itself."""
        scope = self.function_of(node)
        if isinstance(node, ast.Name) and scope:
            for statement in reversed(scope.body):
                if isinstance(statement, ast.Assign) and statement.lineno < node.lineno:
                    if any(isinstance(target, ast.Name) and target.id == node.id for target in statement.targets):
                        return statement.value
        return node

    def is_instance(self, node: ast.AST) -> bool:
        """Tells whether the expression looks like Version(...) or Version.parse(...)."""
        names = self.full_name(node.func).split(".") if isinstance(node, ast.Call) else [""]
        return names[0] in self.suite.program.tops and any(name[:1].isupper() for name in names[1:])

    def expects_trouble(self, node: ast.AST) -> bool:
        block = self.parents.get(self.parents[node])
        opening = getattr(block.items[0].context_expr, "func", None) if isinstance(block, ast.With) else None
        return bool(re.search("raises|warns|deprecated", last_name(opening), re.IGNORECASE))

    def times(self, node: ast.AST) -> str | None:
        """A call across the link takes longer, so a suite that measures time could fail a right program."""
        if isinstance(node, ast.Call) and re.fullmatch(r"time\.(time|monotonic)(_ns)?", self.full_name(node.func)):
            parent = self.parents[node]
            if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Sub) and isinstance(parent.right, ast.Name):
                return "measures time"
        return None

    def file_uses(self) -> Iterator[Finding]:
        """The sides share no files. The suite may read its own data, but may not hand over a path to it."""
        paths = [os.path.relpath(file) for file in self.suite.files if not file.endswith(".py")]
        data = {part for path in paths for part in path.split("/")} - set(os.path.relpath(self.suite.path).split("/"))
        reads: set[ast.AST] = set()
        for node in self.nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and os.path.basename(node.value.rstrip("/")) in data:
                if not self.is_only_read(node, reads, set()):
                    yield node, f"may give the program the path of {node.value}"
        has_paths = "pathlib" in self.foreign
        for node in self.nodes:
            if isinstance(node, ast.Call) and node not in reads:
                name = last_name(node.func)
                method = has_paths and isinstance(node.func, ast.Attribute) and not self.is_named_in_program(node)
                plain = name == "open" and (isinstance(node.func, ast.Name) or self.full_name(node.func) == "codecs.open")
                if plain or (method and (name in READS or re.fullmatch(FILE_METHODS, name))):
                    yield node, f"uses a file, with {name}()"

    def is_only_read(self, path: ast.AST, reads: set[ast.AST], followed: set[str]) -> bool:
        """Follows a path to wherever it is used, and notes the calls that read it."""
        parent = self.parents[path]
        if isinstance(parent, ast.Call) and last_name(parent.func) in READS:
            modes = [*parent.args, *(keyword.value for keyword in parent.keywords)]
            reads.add(parent)
            return not any(re.fullmatch(r"[rbt]*[wax+][rbt+]*", str(getattr(mode, "value", ""))) for mode in modes)
        if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name):
            name = parent.targets[0].id
            uses = [n for n in self.nodes if isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Load)]
            return name in followed or bool(uses) and all(self.is_only_read(n, reads, followed | {name}) for n in uses)
        passes = isinstance(parent, ast.Call) and re.fullmatch(PATH_CALLS, last_name(parent.func))
        if passes or isinstance(parent, (ast.BinOp, ast.Attribute, ast.JoinedStr, ast.FormattedValue)):
            return self.is_only_read(parent, reads, followed)
        return False

    def shared_state(self) -> Iterator[Finding]:
        """The program may import this module too, and would get other classes and variables than the suite."""
        for node in self.source.tree.body:
            if isinstance(node, ast.ClassDef):
                if not any(re.search("Error$|Exception$|Warning$|TestCase$", last_name(base)) for base in node.bases):
                    yield node, f"defines the class {node.name}, which the program may use too"
            elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
                is_empty = getattr(node.value, "elts", getattr(node.value, "keys", None)) == []
                if is_empty or last_name(getattr(node.value, "func", None)) in ("dict", "list", "set", "defaultdict", "object"):
                    yield node, "has a variable that the program may use too"
        for inner in self.nodes:
            if isinstance(inner, ast.Global):
                yield inner, "has a variable that the program may use too"
