"""Runs the suite and the program in one child process, which reports each test to us."""

from __future__ import annotations

import json
import os
import sys
import types

from .base import FAILED, PASSED_LIST, UNUSABLE, WORKDIR, Options, finish
from .guard import Guard, watch_operands
from .needs import check_needs
from .program import Program, Project, UnnamedProgram
from .report import Reporter, judge
from .suite import Source, Suite, Unusable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from .base import Event, Verdict

__tracebackhide__ = True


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
