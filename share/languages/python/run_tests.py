"""Runs a suite and its program in one process, and exits 0 only if the suite's own report says it passed.

usage: run_tests.py [--program FILE] [--script] SUITE
       run_tests.py SUITE MODULE

An exit status proves nothing, since the program can call os._exit(0). So the suite runs in a child, which
reports each test to us. With MODULE, it is the suite that is on trial: with a stand-in for that module, it
must load and must fail. sbx-suites(7) has the rest.

This is one file because a record carries it. apart/ uses all that comes before `Guard`, and starts often,
so modules that are slow to load are imported where they are used.
"""

from __future__ import annotations

import builtins
import json
import os
import re
import sys
import types
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
    from typing import Any, NoReturn

    Event = dict[str, Any]
    Verdict = tuple[int, str]

__tracebackhide__ = True

PASSED, FAILED, UNUSABLE = 0, 1, 3
WORKDIR = os.getcwd()
PASSED_LIST = "/tmp/.sbx-passed"


class Options:
    def __init__(self, arguments: list[str]) -> None:
        self.values: dict[str, str] = {}
        self.script = False
        words, operands = iter(arguments), []
        for word in words:
            if word == "--script":
                self.script = True
            elif word in ("--program", "--timeout", "--allowance"):
                self.values[word[2:]] = next(words)
            else:
                operands.append(word)
        self.suite, self.module = operands[0], operands[1] if operands[1:] else None


def is_within(path: str, directory: str) -> bool:
    return (path + "/").startswith(directory.rstrip("/") + "/")


def walk(top: str) -> Iterator[str]:
    for directory, subdirectories, files in os.walk(top):
        subdirectories[:] = sorted(
            name for name in subdirectories if not name.startswith((".", "__pycache__"))
        )
        yield from (os.path.join(directory, name) for name in sorted(files))


# The program.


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


def attributes_of(value: Any) -> list[Any]:
    try:
        found = list(object.__getattribute__(value, "__dict__").values())
    except (AttributeError, TypeError):
        found = []
    for cls in type(value).__mro__:
        for slot in vars(cls).values() if "__slots__" in vars(cls) else ():
            if type(slot) is types.MemberDescriptorType and hasattr(value, slot.__name__):
                found.append(slot.__get__(value))
    return found


PLAIN = frozenset([type(None), bool, int, float, str, bytes])
CONTAINERS: list[Any] = [list, tuple, set, frozenset, dict]
MAX_SEARCHED = 1000


def holds(claim: Callable[..., Any], *arguments: Any) -> bool:
    """Puts a question that the suite has not asked, so its warnings and errors do not count."""
    import warnings

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return claim(*arguments) is True
        except Exception:  # noqa: BLE001
            return False


def equals_a_stranger(value: Any) -> bool:
    cls: Any = type(value)
    if type(cls.__eq__) is type(cls.__ne__) is types.WrapperDescriptorType:
        return False
    return any(
        holds(cls.__eq__, value, stranger) or holds(lambda other: cls.__ne__(value, other) is False, stranger)
        for stranger in (object(), os.urandom(8).hex())
    )


def refuse_always_equal(values: Iterable[Any], is_exempt: Callable[[Any], bool]) -> None:
    """Fails if the values, or their first parts, include an object that equals what it has never seen."""
    pending, met = list(values), set()
    for value in pending:  # This list grows meanwhile.
        cls: Any = type(value)
        if cls in PLAIN or id(value) in met or issubclass(cls, (type, types.ModuleType)) or is_exempt(value):
            continue
        met.add(id(value))
        if equals_a_stranger(value):
            raise AssertionError(f"an object of the class {cls.__name__} claims to equal everything")
        if len(pending) < MAX_SEARCHED:
            pending += attributes_of(value) if cls.__eq__ is not object.__eq__ else []
            for base in [base for base in CONTAINERS if issubclass(cls, base)]:
                pending += islice(dict.values(value) if base is dict else base.__iter__(value), MAX_SEARCHED)


# The suite.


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


# What a suite may need. A plugin is known by its module.

PACKAGES = {"yaml": "pyyaml", "xdist": "pytest-xdist", "dateutil": "python-dateutil", "PIL": "pillow"}
PLUGIN_OPTIONS = {"--cov": "pytest_cov", "-n": "xdist", "--timeout": "pytest_timeout"}
PLUGIN_FIXTURES = {
    "mocker": "pytest_mock",
    "benchmark": "pytest_benchmark",
    "event_loop": "pytest_asyncio",
    "freezer": "pytest_freezer",
    "fs": "pyfakefs",
    "httpx_mock": "pytest_httpx",
    "requests_mock": "requests_mock",
    "snapshot": "syrupy",
    "subtests": "pytest_subtests",
}
PYTEST_FIXTURES = (
    r"self|cls|request|cap(sys|fd|log|tee)\w*|monkeypatch|recwarn|tmp_?(path|dir)\w*|pytestconfig"
)


def lack(what: str, module: str) -> str:
    package = PACKAGES.get(module, module.replace("_", "-"))
    return f"{what}, but {package} is not installed; add --setup 'pip install {package}'"


def check_needs(suite: Suite, script: bool) -> None:
    """Raises Unusable if the suite needs a package that is not here."""
    needs = [] if script else [("the suite needs pytest", "pytest")]
    for source, node, module in suite.foreign if suite.program.path else ():
        if (
            node in source.tree.body
            and suite.is_collected(source.path)
            and b"importorskip" not in source.bytes
        ):
            needs.append((f"{source.name}:{node.lineno} imports {module}", module.partition(".")[0]))
    for module in ("trio", "anyio"):
        if f"mark.{module}" in suite.text:
            needs.append((f"the suite has {module} tests", "pytest_trio" if module == "trio" else module))
    if has_async_fixtures(suite):
        needs.append(("the suite has an async fixture", "pytest_asyncio"))
    for name in (
        () if script else filter(os.path.isfile, ("pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml"))
    ):
        with open(name, errors="replace") as file:
            added = "".join(re.findall(r"^addopts.*(?:\n[ \t].*)*", file.read(), re.MULTILINE))
        for option, module in PLUGIN_OPTIONS.items():
            if re.search(rf"""[\s"'=]{option}\b""", added):
                needs.append((f"{name} adds {option}", module))
    for what, module in needs:
        if not is_installed(module):
            raise Unusable(lack(what, module))


def has_async_fixtures(suite: Suite) -> bool:
    return bool(re.search(r"@(pytest\.)?fixture.*\n\s*async def", suite.text)) and "anyio" not in suite.words


def missing_fixture(suite: Suite, name: str) -> str | None:
    """Explains a fixture that pytest has not found, if the suite's text bears that out."""
    import ast

    module = PLUGIN_FIXTURES.get(name)
    nodes = [node for source in suite.sources.values() for node in source.nodes]
    functions = [node for node in nodes if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))]
    asked = any(
        name in [argument.arg for argument in function.args.args]
        and (function.name.startswith("test") or function.decorator_list)
        and all(re.search("'(mark|fixture)'", ast.dump(decorator)) for decorator in function.decorator_list)
        for function in functions
    )
    if not asked or re.fullmatch(PYTEST_FIXTURES, name) or (module and is_installed(module)):
        return None
    if re.search(rf"""def {name}\(|(parametrize\(\s*|name=)[^)]*\b{name}\b""", suite.text):
        return None
    if module:
        return lack(f"the suite uses the fixture {name}", module)
    return f"the suite uses the fixture {name}, which nothing defines; add --setup 'pip install ITS-PLUGIN'"


# `from program import *`.

RESERVED = re.compile(
    r"__|_?pytest|(set_?up|tear_?down)(_?(module|function))?$|collect_ignore", re.IGNORECASE
)


def is_under_test(name: str, source: Source) -> bool:
    """Tells whether the suite means the program's function by a name that already means something else."""
    import ast

    bound = set(dir(builtins))
    for node in source.nodes:
        if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Load):
            bound.update(
                str(getattr(node, key, "")).partition(".")[0] for key in ("id", "arg", "name", "asname")
            )

    def has_free_names(scope: ast.AST) -> bool:
        return any(
            isinstance(n, ast.Name) and n.id not in bound and n.id[:2] != "__" for n in ast.walk(scope)
        )

    return not has_free_names(source.tree) or any(
        isinstance(node, ast.FunctionDef)
        and f"{node.name}_".startswith(f"test_{name}_")
        and not has_free_names(node)
        for node in source.nodes
    )


def filter_star_imports(suite: Suite, exports: Callable[[Any], Iterable[tuple[str, bool]] | None]) -> None:
    """Lets `import *` give the suite only names that it uses, and none that would change its meaning.

    `exports` lists the names of one of the program's modules, each with whether the program defines it.
    """
    real = builtins.__import__

    def is_wanted(name: str, own: bool, space: dict[str, Any], source: Source) -> bool:
        if name not in suite.words or RESERVED.match(name):
            return False
        if name not in space and not hasattr(builtins, name):
            return True
        used = any(getattr(node, "id", None) == name for node in source.nodes)
        if not own or not used or is_under_test(name, source):
            return own and used
        if name in space and getattr(space[name], "__module__", space["__name__"]) == space["__name__"]:
            return False
        if name in space and str(space[name].__module__).partition(".")[0] in suite.program.tops:
            return True
        raise ImportError(f"the program's {name} would replace the {name} that the suite uses; rename it")

    def filtered(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        source = fromlist == ("*",) and globals and suite.sources.get(globals.get("__file__"))
        module = real(name, globals, locals, ("__name__",) if source else fromlist, level)
        names = exports(module) if source else None
        if not source or names is None:
            return real(name, globals, locals, fromlist, level) if source else module
        wanted = [key for key, own in names if is_wanted(key, own, globals, source)]
        return types.SimpleNamespace(__all__=wanted, **{key: getattr(module, key) for key in wanted})

    builtins.__import__ = filtered


def exports_of(module: Any, is_own: Callable[[str], bool]) -> tuple[tuple[str, bool], ...]:
    names = getattr(module, "__all__", None)
    if names is None:
        names = [name for name in vars(module) if not name.startswith("_")]
    return tuple((name, is_own(str(getattr(getattr(module, name), "__module__", "")))) for name in names)


# Running the suite.


class Reporter:
    """A pytest plugin that sends an event for each outcome. Subclasses may object to an outcome."""

    def __init__(self, suite: Suite, send: Callable[[Event], object]) -> None:
        self.suite, self.send = suite, send

    def objection(self, report: Any) -> str | None:
        return None

    def annotate(self, report: Any, error: BaseException) -> None:
        pass

    def is_programs(self, value: Any) -> bool:
        """Tells whether the program made the value, which may be an exception."""
        return False

    def review(self, report: Any, error: BaseException | None) -> None:
        objection = None if report.failed else self.objection(report)
        if objection:
            report.outcome, report.longrepr = "failed", objection
            vars(report).pop("wasxfail", None)
        elif report.failed and error:
            self.annotate(report, error)

    def pytest_pycollect_makeitem(self, obj: Any) -> list[Any] | None:
        return [] if self.is_programs(obj) else None

    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        call = getattr(report, "call", None)
        self.review(report, call and call.excinfo and call.excinfo.value)
        if report.failed:
            self.send({"broken": report.nodeid})

    def pytest_collection_finish(self, session: Any) -> None:
        self.send({"collected": [item.nodeid for item in session.items]})

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
        """Runs an async test that no plugin has taken, which pytest would skip."""
        import inspect

        if not inspect.iscoroutinefunction(pyfuncitem.obj):
            return None
        import asyncio

        asyncio.run(
            pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames})
        )
        return True

    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        error = call.excinfo and call.excinfo.value
        self.review(report, error)
        if type(error) is sys.modules["pytest"].FixtureLookupError:
            self.send({"fixture": error.argname})

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not report.passed or report.when == "call":
            self.send({"test": report.nodeid, "outcome": report.outcome})
        # A fixture may check something after its test has passed.
        if report.when == "teardown":
            self.send({"ended": report.nodeid})

    def run_pytest(self, prepare: Callable[[], None]) -> None:
        """`prepare` is called when pytest and its plugins are loaded, and nothing of the suite's is."""
        try:
            # Imported before the workdir can shadow it.
            pytest = __import__("pytest")
            for wrapper in Reporter.pytest_make_collect_report, Reporter.pytest_runtest_makereport:
                pytest.hookimpl(hookwrapper=True, tryfirst=True)(wrapper)
            pytest.hookimpl(tryfirst=True)(Reporter.pytest_pycollect_makeitem)

            class Starter:
                @pytest.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
                def pytest_load_initial_conftests(self, early_config: Any) -> None:
                    early_config.addinivalue_line("markers", "asyncio: an async test")
                    prepare()

            options = ["-q", "--tb=short", "--no-header", "-p", "no:cacheprovider", self.suite.path]
            options += ["-o", "asyncio_mode=auto"] if has_async_fixtures(self.suite) else []
            options += ["--continue-on-collection-errors"] if isinstance(self.suite.program, Project) else []
            options += ["-n0"] if is_installed("xdist") else []
            pytest.main(options, plugins=[self, Starter()])
        except BaseException as error:  # noqa: BLE001
            print(f"pytest stopped: {error!r}", file=sys.stderr)

    def run_script(self, code: types.CodeType) -> None:
        """Runs a plain script as one test, which passes if the script runs to its end."""
        report = types.SimpleNamespace(
            failed=False, skipped=False, outcome="passed", longrepr="", sections=[]
        )
        name, failure = os.path.relpath(self.suite.path), None
        script = sys.modules["__main__"] = types.ModuleType("__main__")
        script.__file__, sys.argv = self.suite.path, [name]
        sys.path.append(os.path.dirname(self.suite.path))
        self.send({"collected": [name]})
        try:
            exec(code, vars(script))  # noqa: S102
        except BaseException as error:  # noqa: BLE001
            if not isinstance(error, SystemExit) or self.is_programs(error) or error.code:
                report.failed, report.outcome, failure = True, "failed", error
        self.review(report, failure)
        self.send({"test": name, "outcome": report.outcome, "ended": name})
        if report.outcome == "failed":
            sys.stderr = sys.__stderr__
            print(describe(failure) if failure else report.longrepr, file=sys.stderr)
            for title, text in report.sections:
                print(f"--- {title} ---\n{text}", file=sys.stderr)


def describe(error: BaseException) -> str:
    import traceback

    report = traceback.TracebackException.from_exception(error)
    hidden = os.path.dirname(os.path.abspath(__file__)) + "/apart/", os.path.abspath(__file__), "<frozen "
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(hidden)]
    return "".join(report.format()).rstrip()


def judge(events: list[Event], suite: Suite, on_trial: bool = False) -> Verdict:
    def having(outcome: str) -> list[str]:
        return list(dict.fromkeys(event["test"] for event in events if event.get("outcome") == outcome))

    collected = [test for event in events for test in event.get("collected", [])]
    failed, passed, skipped = having("failed"), having("passed"), having("skipped")
    for name in {event["fixture"] for event in events if "fixture" in event}:
        if reason := name.isidentifier() and missing_fixture(suite, name):
            return UNUSABLE, reason
    if any("broken" in event for event in events):
        return FAILED, "the tests did not load"
    if not collected:
        return FAILED, "no test ran: there is none, or pytest was ended or told to skip them"
    if on_trial:
        return (
            (PASSED, "")
            if failed
            else (FAILED, "the tests do not fail without a solution, so they test nothing")
        )
    if failed:
        return FAILED, f"{len(failed)} of {len(collected)} tests failed: {', '.join(failed)}"
    if not ({*passed, *skipped} & {event.get("ended") for event in events}).issuperset(collected):
        return FAILED, "pytest was ended before all the tests had run"
    if not passed:
        return FAILED, "every test was skipped"
    return PASSED, f"all {len(passed)} tests passed"


def flush() -> None:
    for stream in sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__:
        try:
            stream.flush()  # type: ignore[union-attr]
        except BaseException:  # noqa: BLE001, S110
            pass


def finish(status: int, summary: str, descriptor: int = 2) -> NoReturn:
    flush()
    if summary:
        os.write(descriptor, " ".join(summary.splitlines()).encode(errors="replace") + b"\n")
    os._exit(status)


# One process.

FALSE_CLAIMS: list[Callable[[Any], Any]] = [
    lambda value: value.__lt__(-1e300) and value.__gt__(1e300),
    lambda value: value.__le__(-1e300) and value.__ge__(1e300),
    lambda value: abs(value - 1e9) < 1 and abs(value - -1e9) < 1,
    lambda value: value == 982451653 and value == -982451653,
    lambda value: all(value.__contains__(os.urandom(8).hex()) for _ in range(3)),
]


class Guard(Reporter):
    """Catches the usual ways in which a program changes the outcome from within. It cannot catch them all."""

    def __init__(self, suite: Suite, send: Callable[[Event], object]) -> None:
        super().__init__(suite, send)
        self.program = suite.program
        self.offence: str | None = None
        self.program_has_skipped = False
        self.watched: list[tuple[str, Any, dict[str, Any]]] = []

    def prepare(self) -> None:
        sys.path[:0] = self.program.roots
        self.program.forget_namesakes()
        self.program.watch_import(self.supervise_import)
        filter_star_imports(self.suite, self.exports)
        sys.addaudithook(self.audit)
        vars(builtins)["@operand"] = self.operand

    def prepare_pytest(self) -> None:
        import unittest

        pytest, rewrite = sys.modules["pytest"], sys.modules["_pytest.assertion.rewrite"]
        for cls in unittest.SkipTest, pytest.skip.Exception, pytest.xfail.Exception:
            self.watch_skips(cls)
        # A real project may do on purpose all that the other guards forbid.
        if isinstance(self.program, Project):
            sys.path[:0] = self.program.roots
            return
        rewrite_asserts = rewrite.rewrite_asserts

        def rewrite_and_watch(tree: ast.Module, *arguments: Any) -> None:
            rewrite_asserts(tree, *arguments)
            watch_operands(tree)

        vars(rewrite)["rewrite_asserts"] = rewrite_and_watch
        self.prepare()

    def is_programs(self, value: Any) -> bool:
        if isinstance(value, BaseException):
            import traceback

            return any(
                self.program.holds(frame.f_code.co_filename)
                for frame, _ in traceback.walk_tb(value.__traceback__)
            )
        if isinstance(value, types.FunctionType):
            return self.program.holds(value.__code__.co_filename) and not hasattr(value, "__wrapped__")
        return isinstance(value, type) and self.is_programs_module(value.__module__)

    def is_programs_module(self, name: str) -> bool:
        return self.program.holds(getattr(sys.modules.get(name), "__file__", None) or "")

    def exports(self, module: Any) -> Iterable[tuple[str, bool]] | None:
        def is_own(name: str) -> bool:
            return name.partition(".")[0] in self.program.tops or self.is_programs_module(name)

        def is_fixture(value: Any) -> bool:
            return "_pytestfixturefunction" in dir(value) or type(value).__module__ == "_pytest.fixtures"

        if not is_own(module.__name__):
            return None
        return [
            (name, own) for name, own in exports_of(module, is_own) if not is_fixture(getattr(module, name))
        ]

    def is_program_running(self) -> bool:
        """Tells whether the program, rather than the suite, has made the current call."""
        frame: types.FrameType | None = sys._getframe()
        while frame and frame.f_code.co_filename not in self.suite.sources:
            if self.program.holds(frame.f_code.co_filename):
                return True
            # An honest program's traceback or warning may quote the suite.
            if frame.f_globals.get("__name__") in ("traceback", "warnings"):
                return False
            frame = frame.f_back
        return False

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if path in self.suite.sources and self.suite.is_collected(path) and self.is_program_running():
                raise PermissionError(f"the program may not open {os.path.relpath(path)}")

    def watch_skips(self, cls: Any) -> None:
        def new(subclass: Any, *arguments: Any, **_: Any) -> Any:
            self.program_has_skipped |= self.is_program_running()
            return cls.__mro__[-2].__new__(subclass, *arguments)

        cls.__new__ = staticmethod(new)

    def operand(self, value: Any) -> Any:
        def is_suites(part: Any) -> bool:
            module = type(part).__module__
            if module == "unittest.mock":
                return type(part).__name__ != "_ANY" or "ANY" in self.suite.words
            return (
                module.startswith("_pytest")
                or getattr(sys.modules.get(module), "__file__", "") in self.suite.sources
            )

        if type(value) not in PLAIN:
            refuse_always_equal([value], is_suites)
            if self.is_programs(type(value)) and any(holds(claim, value) for claim in FALSE_CLAIMS):
                raise AssertionError(f"an object of the class {type(value).__name__} agrees with everything")
        return value

    def machinery(self) -> Iterator[tuple[str, Any]]:
        """Yields the modules and classes that decide an outcome."""
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if type(module) is types.ModuleType else None
            if file in self.suite.files or re.match(
                r"_?pytest\b|pluggy|unittest\.case|builtins$|math$", name
            ):
                yield name, module
                for value in list(vars(module).values()):
                    if isinstance(value, type) and value.__module__ == name != "builtins":
                        yield f"{name}.{value.__name__}", value
        yield from (("the reporter", value) for value in (Reporter, Guard))

    def supervise_import(self, load: Callable[[], None]) -> None:
        before = [(name, space, dict(vars(space))) for name, space in self.machinery()]
        self.watched = self.watched or before
        streams, arguments, sys.argv = (sys.stdout, sys.stderr), sys.argv, sys.argv[:1]
        # The program may close or wrap these, so it gets its own, unless the test is reading them.
        if type(sys.stdout).__name__ in ("EncodedFile", "TextIOWrapper"):
            sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, "utf-8", closefd=False) for n in (1, 2))
        try:
            load()
        finally:
            flush()
            (sys.stdout, sys.stderr), sys.argv = streams, arguments
            self.compare(before, lambda value, old: callable(old) or self.is_programs(value))

    def compare(
        self, spaces: list[tuple[str, Any, dict[str, Any]]], is_suspect: Callable[[Any, Any], bool]
    ) -> None:
        for name, space, before in spaces:
            for key, value in list(vars(space).items()):
                if value is not before.get(key) and (name, key) != ("builtins", "_"):
                    hook = key.startswith("pytest") and key not in before
                    if hook or is_suspect(getattr(value, "__func__", value), before.get(key)):
                        self.offence = f"the program has changed {name}.{key}"

    def objection(self, report: Any) -> str | None:
        skipped, self.program_has_skipped = self.program_has_skipped, False
        if report.skipped and skipped:
            return "the program, and not the suite, has skipped this test"
        return self.offence

    def pytest_sessionfinish(self) -> None:
        library = [
            entry for entry in self.watched if getattr(entry[1], "__file__", "") not in self.suite.files
        ]
        self.compare(
            [entry for entry in library if entry[0] != "builtins"], lambda value, _: self.is_programs(value)
        )
        if self.offence:
            self.send({"offence": self.offence})


def watch_operands(tree: ast.Module) -> ast.Module:
    """Passes what the suite compares through Guard.operand."""
    import ast

    def watched(node: ast.expr) -> ast.expr:
        if isinstance(node, (ast.Constant, ast.Starred)):
            return node
        name = ast.copy_location(ast.Name("@operand", ast.Load()), node)
        return ast.copy_location(ast.Call(name, [node], []), node)

    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Compare) and not isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            node.left, node.comparators = watched(node.left), list(map(watched, node.comparators))
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
            node.left, node.right = watched(node.left), watched(node.right)
        elif isinstance(node, ast.Call) and re.match("assert.*(Equal|In$)", getattr(node.func, "attr", "")):
            node.args = list(map(watched, node.args))
    return tree


def stand_in(module: str) -> None:
    def unwritten(*_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"{module} is not written yet")

    class Module(types.ModuleType):
        def __getattr__(self, name: str) -> object:
            if name.startswith("__"):
                raise AttributeError(name)
            return unwritten

    sys.path.insert(0, WORKDIR)
    for end in range(1, module.count(".") + 2):
        name = ".".join(module.split(".")[:end])
        sys.modules[name] = Module(name)


def run_in_child(suite: Suite, options: Options) -> list[Event]:
    import fcntl

    # A file, not a pipe, so that a process which the tests leave behind cannot keep us waiting. Its high
    # number keeps it from a program that closes descriptors, and the mark from one that writes to them.
    first = os.memfd_create("report")
    report = fcntl.fcntl(first, fcntl.F_DUPFD_CLOEXEC, min(os.sysconf("SC_OPEN_MAX"), 1024) - 1)
    os.close(first)
    mark, write, parent = os.urandom(16).hex().encode(), os.write, os.getpid()

    def send(event: Event) -> None:
        if os.getppid() == parent:
            write(report, b"\n" + mark + json.dumps(event).encode() + b"\n")

    child = os.fork()
    if child == 0:
        try:
            run_suite(suite, options, send)
        finally:
            finish(0, "")
    os.waitpid(child, 0)
    with open(report, "rb") as lines:
        lines.seek(0)
        return [json.loads(line[len(mark) :]) for line in lines if line.startswith(mark)]


def run_suite(suite: Suite, options: Options, send: Callable[[Event], None]) -> None:
    guard, module = Guard(suite, send), options.module
    if module:
        Reporter(suite, send).run_pytest(lambda: stand_in(module))
    elif options.script:
        code = compile(watch_operands(suite.sources[suite.path].tree), suite.path, "exec", dont_inherit=True)
        guard.prepare()
        guard.run_script(code)
    else:
        # The program finds an empty stdin, and cannot close the files that pytest captures with.
        capture = __import__("_pytest.capture").capture
        capture.DontReadFromInput = lambda: open(os.devnull)  # noqa: SIM115
        capture.EncodedFile.close = lambda _: None
        guard.run_pytest(guard.prepare_pytest)


def is_unchanged(source: Source) -> bool:
    try:
        with open(source.path, "rb") as file:
            return file.read() == source.bytes
    except OSError:
        return False


def list_passed(events: list[Event]) -> None:
    outcomes = {event["test"]: event["outcome"] for event in events if "test" in event}
    with open(PASSED_LIST, "w", errors="replace") as file:
        file.writelines(f"{test}\n" for test, outcome in outcomes.items() if outcome == "passed")


def main(options: Options) -> Verdict:
    file = options.values.get("program")
    try:
        named = file and (Project(options.suite) if file == "." else Program(file))
        suite = Suite(options.suite, named or UnnamedProgram(options.suite))
        check_needs(suite, options.script)
    except Unusable as reason:
        return UNUSABLE if file else FAILED, str(reason)
    events = run_in_child(suite, options)
    if file == ".":
        list_passed(events)
    if not all(is_unchanged(source) for source in suite.sources.values() if source.path in suite.files):
        return FAILED, "the test file was changed"
    status, summary = judge(events, suite, on_trial=bool(options.module))
    offences = [event["offence"] for event in events if "offence" in event]
    if offences and status != FAILED:
        return FAILED, offences[0]
    # Without --program, the statuses are 0 and 1, and a pass is silent.
    return (status, summary) if file else (min(status, FAILED), summary if status else "")


if __name__ == "__main__":
    del sys.path[0]
    sys.dont_write_bytecode = True
    finish(*main(Options(sys.argv[1:])))
