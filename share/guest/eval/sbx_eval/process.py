"""The worker's process, as the server sees it."""

from __future__ import annotations

import array
import contextlib
import fcntl
import os
import select
import signal
import socket

from . import frames, worker


def process_ids() -> set[str]:
    return set(filter(str.isdigit, os.listdir("/proc")))


def die_with(lifeline: int) -> None:
    """Has the kernel kill this process group when the pipe's other end closes."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def close_all_but(kept: set[int]) -> None:
    for fd in map(int, os.listdir("/proc/self/fd")):
        if fd > 2 and fd not in kept:
            os.closerange(fd, fd + 1)


class Worker:
    def __init__(self) -> None:
        self.channel, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        lifeline, self.lifeline = os.pipe()
        self.status: int | None = None
        self.older: set[str] = set()
        self.pid = os.fork()
        if not self.pid:
            # The child never returns, so no object of the server's closes a descriptor again.
            try:
                os.setsid()
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                die_with(lifeline)
                close_all_but({theirs.fileno(), lifeline})
                worker.serve(theirs)
            finally:
                os._exit(1)
        theirs.close()
        os.close(lifeline)

    def give(self, code: bytes, outputs: list[int]) -> None:
        """Sends a cell, with the pipes for its stdout and stderr."""
        self.older = process_ids()
        rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", outputs)
        with contextlib.suppress(ConnectionError):
            for piece in frames.pieces(code):
                self.channel.send(frames.CODE + piece)
            self.channel.sendmsg([frames.RUN], [rights])

    def take(self) -> bytes | None:
        """Returns a packet, None if there is none yet, or nothing at the end."""
        try:
            return self.channel.recv(1 + frames.BODY_LIMIT, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return None
        except ConnectionError:
            return b""

    def is_reporting(self) -> bool:
        poll = select.poll()
        poll.register(self.channel, select.POLLIN)
        return bool(poll.poll(0))

    def interrupt(self) -> None:
        """Works like Ctrl-C, but spares the processes that earlier cells have left running."""
        for pid in (self.pid, *map(int, process_ids() - self.older)):
            with contextlib.suppress(ProcessLookupError):
                if os.getpgid(pid) == self.pid:
                    os.kill(pid, signal.SIGINT)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)

    def has_ended(self) -> bool:
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                self.status = status
                self.kill()
        return self.status is not None

    def close(self) -> None:
        self.channel.close()
        os.close(self.lifeline)
