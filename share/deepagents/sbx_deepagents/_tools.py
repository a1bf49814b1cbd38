"""Runs an sbx tool on one record, in a way that an interrupt or a cancelled task can stop."""

import asyncio
import json
import subprocess
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

Record = dict[str, Any]
Completed = subprocess.CompletedProcess[bytes]
T = TypeVar("T")

LONGEST_TIMEOUT = 366 * 86400  # the most that sbx-exec takes; no sandbox lives longer
CANNOT_RUN = 126
NOT_TEXT = "sbx: a command cannot hold a NUL or a lone surrogate\n"
OUT_OF_MEMORY = "sbx: the command was killed at the sandbox's memory limit\n"


class SbxError(Exception):
    """A tool failed. `code` and `retryable` are those of sbx-record(5)."""

    def __init__(self, message: str, code: str = "io_error", retryable: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.retryable = retryable


class _Canceller:
    """Ends a thread's tool, whether it starts before cancel() or after."""

    cancelled = False
    process: subprocess.Popen[bytes] | None = None

    def watch(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        if self.cancelled:
            process.terminate()

    def cancel(self) -> None:
        self.cancelled = True
        if self.process:
            self.process.terminate()


_canceller: ContextVar[_Canceller | None] = ContextVar("canceller", default=None)


def is_text(text: str) -> bool:
    """Whether a command or a path can be this: a NUL would end it, and a surrogate is not UTF-8."""
    return "\0" not in text and text.encode(errors="replace").decode() == text


def timeout_seconds(timeout: float) -> float:
    if not timeout >= 0:
        raise ValueError(f"timeout must be seconds, or 0 for no limit, not {timeout}")
    return min(max(timeout, 0.001), LONGEST_TIMEOUT) if timeout else LONGEST_TIMEOUT


def run(
    tool: str, record: Record, *arguments: str, undo: str | None = None, cwd: str | None = None
) -> Record:
    """Returns the record that the tool printed, which may hold an error.

    After an interrupt the caller never sees that record, so the tool `undo` gets it.
    """
    done = _spawn([tool, *arguments], json.dumps(record).encode(), undo, cwd)
    return _parsed(done.stdout, done)


def run_for_all(tool: str) -> list[Record]:
    """Returns the records of a tool that reads none, and prints any number."""
    done = _spawn([tool], b"", None, None)
    lines = done.stdout.splitlines() or ([b""] if done.returncode else [])
    return [_parsed(line, done) for line in lines]


def _spawn(command: list[str], input: bytes, undo: str | None, cwd: str | None) -> Completed:
    pipe, canceller = subprocess.PIPE, _canceller.get()
    # Ctrl-C must reach a task as its cancellation, and not first as the failure of its tool.
    group = 0 if canceller else None
    try:
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, process_group=group
        )
    except FileNotFoundError:
        advice = "install sbx, or add its bin directory"
        raise SbxError(f"'{command[0]}' is not on PATH; {advice}", "usage") from None
    with process:
        try:
            if canceller:
                canceller.watch(process)
            output, words = process.communicate(input)
        except BaseException:
            # Not kill(): on SIGTERM a tool exits only once it has ended what it started.
            process.terminate()
            output, _ = process.communicate()
            if undo:
                subprocess.run([undo], input=output, capture_output=True, check=False)
            raise
    return subprocess.CompletedProcess(command, process.returncode, output, words)


def _parsed(line: bytes, done: Completed) -> Record:
    try:
        answer: Record = json.loads(line)
    except ValueError:
        said = done.stderr[-1000:].decode(errors="replace")
        message = f"{done.args[0]} gave status {done.returncode} and no record\n{said}"
        raise SbxError(message.strip()) from None
    return answer


def checked(record: Record) -> Record:
    """Raises the record's error, if it has one."""
    if error := record.get("error"):
        raise SbxError(f"{error['tool']}: {error['message']}", error["code"], error["retryable"])
    return record


def start_thread(work: Callable[[], T]) -> tuple[Future[T], Callable[[], None]]:
    """Returns the work's outcome, and a function that ends its tool."""
    canceller, context = _Canceller(), copy_context()
    context.run(_canceller.set, canceller)
    # A thread of its own, since a few long commands would fill the loop's pool.
    pool = ThreadPoolExecutor(1)
    outcome = pool.submit(context.run, work)
    pool.shutdown(wait=False)
    return outcome, canceller.cancel


async def in_thread(work: Callable[[], T]) -> T:
    """Like asyncio.to_thread, but cancelling it ends the work's tool and waits for that."""
    future, cancel = start_thread(work)
    outcome = asyncio.wrap_future(future)
    try:
        await asyncio.wait([outcome])
    except asyncio.CancelledError:
        cancel()
        await asyncio.gather(outcome, return_exceptions=True)
        raise
    return outcome.result()
