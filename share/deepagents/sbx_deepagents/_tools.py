"""Runs an sbx tool on one record, in a way that an interrupt or a cancelled task can stop."""

import asyncio
import json
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar

Record = dict[str, Any]
T = TypeVar("T")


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


def run(tool: str, record: Record, *arguments: str, undo: str | None = None) -> Record:
    """Returns the record that the tool printed, which may hold an error.

    After an interrupt the caller never sees that record, so the tool `undo` gets it.
    """
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen([tool, *arguments], stdin=pipe, stdout=pipe, stderr=pipe)
    except FileNotFoundError:
        raise SbxError(f"'{tool}' is not on PATH; install sbx, or add its bin directory", "usage") from None
    with process:
        try:
            if canceller := _canceller.get():
                canceller.watch(process)
            output, words = process.communicate(json.dumps(record).encode())
        except BaseException:
            # Not kill(): on SIGTERM a tool exits only once it has ended what it started.
            process.terminate()
            output, _ = process.communicate()
            if undo:
                subprocess.run([undo], input=output, capture_output=True, check=False)
            raise
    try:
        answer: Record = json.loads(output)
    except ValueError:
        said = words[-1000:].decode(errors="replace")
        raise SbxError(f"{tool} gave status {process.returncode} and no record\n{said}".strip()) from None
    return answer


def checked(record: Record) -> Record:
    """Raises the record's error, if it has one."""
    if error := record.get("error"):
        raise SbxError(f"{error['tool']}: {error['message']}", error["code"], error["retryable"])
    return record


async def in_thread(work: Callable[[], T]) -> T:
    """Like asyncio.to_thread, but cancelling it ends the work's tool and waits for that."""
    canceller = _Canceller()
    # A thread of its own, since a few long commands would fill the loop's pool.
    pool = ThreadPoolExecutor(1, initializer=_canceller.set, initargs=(canceller,))
    outcome = asyncio.wrap_future(pool.submit(work))
    pool.shutdown(wait=False)
    try:
        await asyncio.wait([outcome])
    except asyncio.CancelledError:
        canceller.cancel()
        await asyncio.gather(outcome, return_exceptions=True)
        raise
    return outcome.result()
