"""One run of a suite on the tests' side, from its arguments to its exit status."""

from __future__ import annotations

import sys
import time

from sbx_runner.base import FAILED, UNUSABLE, Options, finish
from sbx_runner.needs import check_needs
from sbx_runner.program import Program
from sbx_runner.report import Reporter, judge
from sbx_runner.suite import Suite, Unusable

from .client import Client
from .imports import Importer
from .link import Link, set_aside
from .mirrors import Method, Mirror, is_handle
from .survey import why_one_process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from sbx_runner.base import Event

__tracebackhide__ = True

ONE_PROCESS, OUT_OF_TIME = 4, 124
MAX_TRACE = 4000


class Session(Reporter):
    def __init__(self, client: Client, send: Callable[[Event], object]) -> None:
        super().__init__(client.suite, send)
        self.client = client

    def run(self, script: bool) -> None:
        if script:
            self.prepare()
            path = self.suite.path
            self.run_script(compile(self.suite.sources[path].tree, path, "exec", dont_inherit=True))
        else:
            self.run_pytest(self.prepare)

    def prepare(self) -> None:
        if "sleep" in self.suite.words:
            self.share_sleep()
        if "seed" in self.suite.words:
            random = __import__("random")
            self.share_setting(random, "seed", lambda: self.client.ask("seed", random.getstate()))
        if "setrecursionlimit" in self.suite.words:
            self.share_setting(
                sys, "setrecursionlimit", lambda: self.client.ask("limit", sys.getrecursionlimit())
            )
        Importer(self.client).install()

    def share_sleep(self) -> None:
        """The program's threads can call back only during a request, so the suite sleeps in one."""
        real, client = time.sleep, self.client

        def sleep(seconds: float) -> None:
            end = time.monotonic() + seconds
            if client.has_callbacks and not client.nesting:
                client.ask("sleep", seconds)
            real(max(end - time.monotonic(), min(seconds, 0)))

        time.sleep = sleep  # type: ignore[assignment]

    def share_setting(self, module: Any, name: str, request: Callable[[], object]) -> None:
        """Makes the request whenever the suite has called that function."""
        real = getattr(module, name)

        def shared(*arguments: Any, **options: Any) -> None:
            real(*arguments, **options)
            if sys._getframe(1).f_code.co_filename in self.suite.sources:
                request()

        setattr(module, name, shared)

    def objection(self, report: Any) -> str | None:
        return self.client.fault

    def is_programs(self, value: Any) -> bool:
        return is_handle(value) or type(value) in (Mirror, Method) or id(value) in self.client.traces

    def annotate(self, report: Any, error: BaseException) -> None:
        for link in error, error.__cause__, error.__context__:
            trace = self.client.traces.get(id(link), (None, ""))[1]
            if trace:
                report.sections.append(("In the program", trace[-MAX_TRACE:]))
                return

    def pytest_runtest_logfinish(self) -> None:
        self.client.traces.clear()
        self.client.concealed.clear()


def keep_deadline(client: Client, timeout: float, allowance: float, errors: int) -> None:
    """Ends the run after the timeout, plus the allowance for each exchange so far."""
    import signal

    start = time.monotonic()

    def check(*_: object) -> None:
        left = start + timeout + allowance * client.exchanges - time.monotonic()
        if left <= 0:
            finish(OUT_OF_TIME, f"the tests ran for longer than {timeout:g} s", errors)
        signal.setitimer(signal.ITIMER_REAL, left)

    signal.signal(signal.SIGALRM, check)
    check()


def main(arguments: list[str]) -> NoReturn:
    del sys.path[0]
    link, options, errors = Link(), Options(arguments), set_aside(2)
    try:
        suite = Suite(options.suite, Program(options.values["program"]))
        check_needs(suite, options.script)
    except Unusable as obstacle:
        finish(UNUSABLE, str(obstacle))
    if reason := why_one_process(suite):
        finish(ONE_PROCESS, reason)
    events: list[Event] = []
    client = Client(link, suite)
    session = Session(client, events.append)
    if "timeout" in options.values:
        keep_deadline(
            client, float(options.values["timeout"]), float(options.values.get("allowance", 0)), errors
        )
    try:
        session.run(options.script)
    except BaseException:  # noqa: BLE001
        # A report looks at the program's objects, and a SystemExit from one must not become our status.
        client.lose("one of its objects raised an exception while a failure was being reported")
    status, summary = judge(events, suite)
    if client.fault and status != FAILED:
        status, summary = FAILED, client.fault
    finish(status, summary, errors)
