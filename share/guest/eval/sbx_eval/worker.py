"""The process that holds the state. It runs the server's cells, and reports on each."""

from __future__ import annotations

import array
import builtins
import contextlib
import fcntl
import io
import os
import resource
import signal
import site
import socket
import sys
from types import FrameType

from . import frames
from .awaiting import Awaiter
from .cells import Cells, describe, exit_code
from .figures import Figures


def serve(channel: socket.socket) -> None:
    runner = Runner(channel)
    code = bytearray()
    while True:
        packet, rights, _, _ = channel.recvmsg(1 + frames.BODY_LIMIT, socket.CMSG_SPACE(8))
        if not packet:
            return
        code += packet[1:]
        if packet == frames.RUN:
            redirect(list(array.array("i", rights[0][2])))
            reopen_streams()
            runner.run(code.decode(errors="replace"))
            code.clear()


def redirect(outputs: list[int]) -> None:
    # If a cell has closed stdout or stderr, a pipe may have arrived with its number.
    moved = [fcntl.fcntl(fd, fcntl.F_DUPFD, 3) for fd in outputs]
    for fd in outputs:
        os.close(fd)
    for stream, fd in enumerate(moved, 1):
        os.dup2(fd, stream)
        os.close(fd)


def reopen_streams() -> None:
    """exit() closes sys.stdin, and a wrapper around sys.stdout.buffer closes that when it is freed."""
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            if getattr(sys, name).closed:
                file = io.FileIO(fd, "w" if fd else "r", closefd=False)
                stream = io.TextIOWrapper(file if fd else io.BufferedReader(file), "utf-8", write_through=True)
                setattr(sys, name, stream)


def flush() -> None:
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(Exception):
            stream.flush()


def find_user_packages() -> None:
    """Python looks for this directory only at its start, and the first `pip install` may come later."""
    directory = site.USER_SITE
    if site.ENABLE_USER_SITE and directory and directory not in sys.path and os.path.isdir(directory):
        system = site.getsitepackages()
        sys.path.insert(next((n for n, path in enumerate(sys.path) if path in system), len(sys.path)), directory)
        site.addsitedir(directory)


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


class Runner:
    def __init__(self, channel: socket.socket) -> None:
        self.channel = channel
        self.pid = os.getpid()
        self.interruptible = False
        self.awaiter = Awaiter()
        self.cells = Cells(self.awaiter)
        self.figures = Figures()
        vars(builtins)["display"] = self.display

    def display(self, *values: object) -> None:
        """Shows values as if each had ended a cell."""
        for value in values:
            print(repr(value))
            self.figures.add_value(value)

    def on_interrupt(self, _: int, frame: FrameType | None) -> None:
        if self.interruptible:
            self.awaiter.interrupt(frame)

    def run(self, code: str) -> None:
        started = cpu_seconds()
        failure = None
        value = None
        signal.signal(signal.SIGINT, self.on_interrupt)
        try:
            try:
                self.interruptible = True
                self.channel.send(frames.BEGUN)
                find_user_packages()
                value = self.evaluate(code)
            finally:
                self.interruptible = False
        except BaseException as error:  # noqa: BLE001
            failure = error
        # The cell may have set a handler of its own, which must not run between cells.
        signal.signal(signal.SIGINT, self.on_interrupt)
        status = exit_code(failure)
        text = describe(failure)
        flush()
        # A child that the cell has forked must not answer as well.
        if os.getpid() != self.pid:
            os._exit(status)
        self.report(value, text, status, cpu_seconds() - started)

    def evaluate(self, code: str) -> str | None:
        """Runs the cell, draws its figures, and returns the text of its value."""
        try:
            value = self.cells.run(code)
            text = None if value is None else repr(value)
        except (Exception, SystemExit):
            self.figures.show()
            raise
        self.figures.add_value(value)
        self.figures.show()
        return text

    def report(self, value: str | None, traceback: str | None, status: int, cpu: float) -> None:
        for kind, text in (frames.VALUE, value), (frames.TRACEBACK, traceback):
            if text is not None:
                self.send(kind, text.encode(errors="backslashreplace"))
        for image in self.figures.take():
            self.send(frames.IMAGE, image)
            self.send(frames.IMAGE, b"")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        self.send(frames.END, frames.fields(wait_status=status << 8, cpu_ms=int(cpu * 1000), peak_bytes=peak))

    def send(self, kind: bytes, data: bytes) -> None:
        for piece in frames.pieces(data):
            self.channel.send(kind + piece)
