"""The program's output and warnings, which are kept until the next message can carry them."""

from __future__ import annotations

import fcntl
import io
import os
import sys
import warnings

from sbx_runner.base import flush

from .link import Link, set_aside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Of each stream, one message carries at most this much, and the rest is lost.
MAX_OUTPUT = 8 << 20
MAX_WARNINGS = 1000


class Streams:
    def __init__(self, link: Link) -> None:
        # Files, unlike pipes, never make the program or its children wait.
        self.files = {number: set_aside(os.memfd_create("output")) for number in (1, 2)}
        self.null = link.null
        self.warnings: list[tuple[Any, ...]] = []
        for number, file in self.files.items():
            fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
            os.dup2(file, number)
        self.spare({*link.descriptors, link.null, *self.files.values()})
        warnings.simplefilter("always")
        warnings.showwarning = self.keep_warning

    def spare(self, ours: set[int]) -> None:
        """Lets the program close every descriptor, as daemons do, except ours."""
        close, close_range = os.close, os.closerange

        def close_others(low: int, high: int) -> None:
            for kept in sorted(ours):
                if low <= kept < high:
                    close_range(low, kept)
                    low = kept + 1
            close_range(low, high)

        os.close = lambda fd: None if fd in ours else close(fd)
        os.closerange = close_others

    def keep_warning(
        self, message: Any, category: Any, filename: str, lineno: int, *_: Any, **__: Any
    ) -> None:
        if len(self.warnings) < MAX_WARNINGS:
            self.warnings.append((message if isinstance(message, Warning) else category(message), lineno))

    def reopen(self) -> None:
        """Gives back the streams that the program has closed."""
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            try:
                fcntl.fcntl(number, fcntl.F_GETFD)
            except OSError:
                os.dup2(self.files.get(number, self.null), number)
            try:
                closed = getattr(sys, name).closed
            except (AttributeError, ValueError):
                closed = getattr(sys, name, None) is None or isinstance(getattr(sys, name), io.IOBase)
            if closed:
                setattr(sys, name, os.fdopen(number, "w" if number else "r", encoding="utf-8", closefd=False))

    def take(self) -> tuple[Any, ...] | None:
        flush()
        taken = *map(self.drain, self.files.values()), *self.warnings
        self.warnings.clear()
        return taken if any(taken) else None

    def drain(self, file: int) -> bytes:
        size = os.lseek(file, 0, os.SEEK_END)
        if not size:
            return b""
        data = os.pread(file, min(size, MAX_OUTPUT), 0)
        os.ftruncate(file, 0)
        return data
