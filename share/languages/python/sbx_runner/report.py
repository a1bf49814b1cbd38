"""Runs pytest or a script, collects the outcome of each test, and judges them."""

from __future__ import annotations

import os
import sys
import types

from .base import FAILED, MACHINERY, PASSED, UNUSABLE
from .needs import has_async_fixtures, missing_fixture
from .program import Project
from .suite import Suite, is_installed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any

    from .base import Event, Verdict

__tracebackhide__ = True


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
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(MACHINERY)]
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
