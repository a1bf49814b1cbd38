"""Runs a pytest suite in the sandbox, and exits 0 only if pytest's own report says that it passed.

usage: run_tests.py SUITE [MODULE]

An exit status proves nothing, since the program under test can call os._exit(0). So pytest runs in a
child, which reports each test to us. With MODULE, it is the suite that is on trial: with a
stand-in for that module, it must load and must fail.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import types
from pathlib import Path
from typing import Any, NoReturn

Event = dict[str, Any]


class Reporter:
    """A pytest plugin."""

    def __init__(self, report: int, suite: Path) -> None:
        self.report, self.suite = report, suite
        self.expect_failure: set[str] = set()

    def send(self, **event: object) -> None:
        os.write(self.report, json.dumps(event).encode() + b"\n")

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.send(broken=report.nodeid)

    def pytest_collection_finish(self, session: Any) -> None:
        self.expect_failure = {item.nodeid for item in session.items if item.get_closest_marker("xfail")}
        self.send(collected=[item.nodeid for item in session.items])

    def is_suites_own_skip(self, report: Any) -> bool:
        if hasattr(report, "wasxfail"):
            return report.nodeid in self.expect_failure
        return report.when == "setup" or Path(report.longrepr[0]).resolve() == self.suite

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.skipped and self.is_suites_own_skip(report):
            self.send(test=report.nodeid, outcome="skipped")
        elif not report.passed or report.when == "call":
            self.send(test=report.nodeid, outcome="passed" if report.passed else "failed")


def stand_in(module: str) -> None:
    def unwritten(*_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"{module} is not written yet")

    class Module(types.ModuleType):
        def __getattr__(self, name: str) -> object:
            if name.startswith("__"):
                raise AttributeError(name)
            return unwritten

    for end in range(1, module.count(".") + 2):
        name = ".".join(module.split(".")[:end])
        sys.modules[name] = Module(name)


def become_pytest(report: int, suite: Path, module: str | None) -> NoReturn:
    status = 1
    try:
        # Imported before the workdir can shadow it.
        pytest = importlib.import_module("pytest")
        sys.path[0] = os.getcwd()
        if module:
            stand_in(module)
        options = ["-q", "--tb=short", "--no-header", "-p", "no:cacheprovider", str(suite)]
        status = pytest.main(options, plugins=[Reporter(report, suite)])
    except BaseException as error:  # noqa: BLE001
        print(f"pytest stopped: {error!r}", file=sys.stderr)
    finally:
        sys.stdout.flush()
        os._exit(status)


def run(suite: Path, module: str | None) -> list[Event]:
    # A file, not a pipe, so that a process which the tests leave behind cannot keep us waiting.
    with open(os.memfd_create("report"), "rb") as report:
        child = os.fork()
        if child == 0:
            become_pytest(report.fileno(), suite, module)
        os.waitpid(child, 0)
        report.seek(0)
        return [json.loads(line) for line in report]


def complaint(events: list[Event], on_trial: bool) -> str | None:
    collected = [test for event in events for test in event.get("collected", [])]
    failed = list(dict.fromkeys(event["test"] for event in events if event.get("outcome") == "failed"))
    passed = {event["test"] for event in events if event.get("outcome") == "passed"}
    ended = {event.get("test") for event in events}
    if any("broken" in event for event in events):
        return "the tests did not load"
    if not collected:
        return "no test ran: there is none, or pytest was ended or told to skip them"
    if on_trial:
        return None if failed else "the tests do not fail without a solution, so they test nothing"
    if failed:
        return f"{len(failed)} of {len(collected)} tests failed: {', '.join(failed)}"
    if not ended.issuperset(collected):
        return "pytest was ended before all the tests had run"
    return None if passed else "every test was skipped"


def main() -> str | None:
    suite = Path(sys.argv[1]).resolve()
    module = sys.argv[2] if len(sys.argv) > 2 else None
    before = suite.read_bytes()
    events = run(suite, module)
    if not suite.exists() or suite.read_bytes() != before:
        return "the test file was changed"
    return complaint(events, module is not None)


if __name__ == "__main__":
    sys.exit(main())
