"""What every part shares: the arguments, the statuses, paths, and the end of a run."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

    Event = dict[str, Any]
    Verdict = tuple[int, str]

__tracebackhide__ = True

PASSED, FAILED, UNUSABLE = 0, 1, 3
WORKDIR = os.getcwd()
# A traceback leaves out the files whose names start with one of these.
MACHINERY = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + "/", "<frozen "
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
