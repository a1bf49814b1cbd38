"""The server's work during one cell: it passes the output on, and interrupts or kills the worker."""

from __future__ import annotations

import os
import signal
import socket
from collections.abc import Callable

from . import frames
from .process import Worker

# One read of this size empties any pipe.
PIPE_LIMIT = 1 << 20


class Turn:
    def __init__(self, tool: socket.socket, worker: Worker, grace: float) -> None:
        self.tool = tool
        self.worker = worker
        self.grace = grace
        self.pipes: dict[int, bytes] = {}
        self.begun = self.stopping = self.timed_out = self.cancelled = False

    def run(self, code: bytes, timeout: float, wait: Callable[[list[int]], list[int]]) -> bytes:
        """Returns the fields that say how the cell ended."""
        # A signal keeps the time, because a write to the tool or the worker may block.
        signal.signal(signal.SIGALRM, self.on_alarm)
        signal.setitimer(signal.ITIMER_REAL, timeout)
        try:
            self.begin(code)
            ending = self.follow(wait)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        self.pass_output()
        return frames.fields(timed_out=int(self.timed_out)) + ending

    def begin(self, code: bytes) -> None:
        outputs = []
        for kind in frames.STDOUT, frames.STDERR:
            ours, theirs = os.pipe()
            os.set_blocking(ours, False)
            self.pipes[ours] = kind
            outputs.append(theirs)
        self.worker.give(code, outputs)
        for theirs in outputs:
            os.close(theirs)

    def follow(self, wait: Callable[[list[int]], list[int]]) -> bytes:
        channel = [self.worker.channel.fileno()]
        while True:
            # What the worker has sent before its end must still be read.
            ended = self.worker.has_ended()
            packet = self.worker.take()
            if packet and packet[:1] == frames.END:
                return packet[1:]
            if ended and not packet:
                return frames.fields(wait_status=self.worker.status)
            if packet == frames.BEGUN:
                self.note_begun()
                continue
            # The cell's output must come before its value and its traceback.
            self.pass_output()
            if packet:
                self.send(packet[:1], packet[1:])
                continue
            if packet is not None:
                # A worker without its channel is of no more use.
                self.worker.kill()
                channel = []
            tool = [] if self.cancelled else [self.tool.fileno()]
            if self.tool.fileno() in wait([*channel, *tool, *self.pipes]):
                self.cancel()

    def pass_output(self) -> None:
        for pipe, kind in list(self.pipes.items()):
            try:
                data = os.read(pipe, PIPE_LIMIT)
            except BlockingIOError:
                continue
            if not data:
                del self.pipes[pipe]
                os.close(pipe)
                continue
            for piece in frames.pieces(data):
                self.send(kind, piece)

    def send(self, kind: bytes, body: bytes) -> None:
        try:
            self.tool.sendall(frames.HEADER.pack(kind, len(body)) + body)
        except OSError:
            self.cancelled = True

    def note_begun(self) -> None:
        self.begun = True
        if self.stopping:
            self.worker.interrupt()

    def cancel(self) -> None:
        self.cancelled = True
        self.stop()

    def stop(self) -> None:
        if self.stopping:
            return
        self.stopping = True
        signal.setitimer(signal.ITIMER_REAL, self.grace)
        if self.begun:
            self.worker.interrupt()

    def on_alarm(self, *_: object) -> None:
        if not self.stopping:
            self.timed_out = True
            self.stop()
        elif self.worker.is_reporting():
            # The cell has ended, and only a slow reader of its output holds us up.
            signal.setitimer(signal.ITIMER_REAL, self.grace)
        else:
            self.worker.kill()
