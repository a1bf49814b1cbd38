"""The two pipes between the sides. A message is one line."""

from __future__ import annotations

import fcntl
import os

MAX_MESSAGE = 128 << 20


class Broken(Exception):
    """The other side has ended, or has sent something that is not a message."""


def set_aside(descriptor: int) -> int:
    """Returns a copy of the descriptor under a high number, which the program is unlikely to touch."""
    lowest = min(os.sysconf("SC_OPEN_MAX"), 1024) - 16
    return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, lowest)


class Link:
    """Takes over stdin and stdout, and leaves /dev/null and stderr in their places."""

    def __init__(self) -> None:
        self.descriptors = set_aside(0), set_aside(1)
        self.reader = os.fdopen(self.descriptors[0], "rb", 1 << 16)
        self.null = set_aside(os.open(os.devnull, os.O_RDWR))
        os.dup2(self.null, 0)
        os.dup2(2, 1)
        os.register_at_fork(after_in_child=self.abandon)

    def abandon(self) -> None:
        """A forked child must neither speak on the link nor hold it open."""
        for descriptor in self.descriptors:
            os.dup2(self.null, descriptor, inheritable=False)

    def send(self, message: bytes) -> None:
        rest = memoryview(message + b"\n")
        try:
            while rest:
                rest = rest[os.write(self.descriptors[1], rest) :]
        except OSError:
            raise Broken("it has ended") from None

    def receive(self) -> bytes:
        line = self.reader.readline(MAX_MESSAGE)
        if line.endswith(b"\n"):
            return line
        if len(line) == MAX_MESSAGE:
            raise Broken(f"it sent more than {MAX_MESSAGE >> 20} MiB at once")
        raise Broken("it has ended")
