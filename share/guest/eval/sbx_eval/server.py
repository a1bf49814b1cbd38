"""Accepts one cell at a time, and keeps the worker that runs them."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import signal
import socket
import struct

from . import frames
from .process import Worker
from .turn import Turn

# A tool that stalls before it has sent its cell holds up the others for this long.
REQUEST_SECONDS = 10


def start(name: str, mark: str, grace: float) -> None:
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind("\0" + name)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return  # Another tool has just started a server.
        raise
    listener.listen(socket.SOMAXCONN)
    if os.fork():
        os._exit(0)
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    os.close(nowhere)
    Server(listener, mark, grace).serve()


def is_from_this_sandbox(tool: socket.socket) -> bool:
    """Under --net open, anyone on the host can reach an abstract socket. An outsider has no pid here."""
    pid, _, _ = struct.unpack("3i", tool.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(pid)


def read_request(tool: socket.socket) -> tuple[bytes, float]:
    """Returns the cell's code, and its timeout in seconds."""
    code = bytearray()
    tool.settimeout(REQUEST_SECONDS)
    tool.sendall(frames.HEADER.pack(frames.READY, 0))
    while True:
        kind, body = frames.receive(tool)
        if kind == frames.CODE:
            code += body
        elif kind == frames.RUN:
            tool.settimeout(None)
            return bytes(code), int(body) / 1000


class Server:
    def __init__(self, listener: socket.socket, mark: str, grace: float) -> None:
        self.listener = listener
        self.mark = mark
        # Whether a state has been lost of which no tool has been told.
        self.lost = self.marked = os.path.exists(mark)
        self.grace = grace
        self.worker: Worker | None = None
        # The pipes of earlier cells. Without a reader, a background job would die of SIGPIPE.
        self.old_pipes: set[int] = set()
        self.wakeup, wakener = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wakener, warn_on_full_buffer=False)

    def serve(self) -> None:
        while True:
            if self.wait([self.listener.fileno()]):
                # A tool may leave at any moment, and a full sandbox may refuse a fork.
                with contextlib.suppress(OSError), self.listener.accept()[0] as tool:
                    if is_from_this_sandbox(tool):
                        self.run_cell(tool, *read_request(tool))
            self.notice_end()

    def wait(self, wanted: list[int]) -> list[int]:
        """Returns those of the descriptors that are readable, which after a signal may be none."""
        poll = select.poll()
        for fd in (*wanted, self.wakeup, *self.old_pipes):
            poll.register(fd, select.POLLIN)
        ready = [fd for fd, _ in poll.poll()]
        for fd in ready:
            if fd not in wanted and not os.read(fd, frames.BODY_LIMIT):
                self.old_pipes.remove(fd)
                os.close(fd)
        return [fd for fd in ready if fd in wanted]

    def notice_end(self) -> None:
        if self.worker and self.worker.has_ended():
            self.worker.close()
            self.worker = None
            self.lost = True

    def run_cell(self, tool: socket.socket, code: bytes, timeout: float) -> None:
        self.notice_end()
        self.worker = self.worker or Worker()
        self.set_mark()
        turn = Turn(tool, self.worker, self.grace)
        try:
            ending = turn.run(code, timeout, self.wait)
        finally:
            self.old_pipes.update(turn.pipes)
        self.notice_end()
        turn.send(frames.END, frames.fields(state_lost=int(self.lost)) + ending)
        # A tool that has cancelled its cell may show its result to no one.
        self.lost &= turn.cancelled
        self.set_mark()

    def set_mark(self) -> None:
        """Keeps the file for as long as the end of this server would hide a loss."""
        wanted = bool(self.worker) or self.lost
        if wanted != self.marked:
            self.marked = wanted
            with contextlib.suppress(OSError):
                if wanted:
                    os.close(os.open(self.mark, os.O_CREAT))
                else:
                    os.unlink(self.mark)
