"""Runs the cells that await something, in one lasting event loop.

The other cells run outside the loop, so that they can call asyncio.run().
"""

from __future__ import annotations

from collections.abc import Coroutine
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio

# This is inspect.CO_COROUTINE, whose module is slow to import.
COROUTINE_FLAG = 0x80


def is_in_coroutine(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_flags & COROUTINE_FLAG:
        frame = frame.f_back
    return frame is not None


async def outcome_of(cell: Coroutine[Any, Any, None]) -> BaseException | None:
    """Returns the exception, whose traceback would otherwise pass through the event loop."""
    try:
        await cell
    except BaseException as error:  # noqa: BLE001
        return error
    return None


class Awaiter:
    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.task: asyncio.Task[BaseException | None] | None = None
        self.busy = False
        self.stop: BaseException | None = None

    def interrupt(self, frame: FrameType | None) -> None:
        """Raises KeyboardInterrupt, but not amid the loop's own steps, where it could lose a task."""
        if not self.busy or is_in_coroutine(frame):
            raise KeyboardInterrupt
        self.cancel(KeyboardInterrupt())

    def cancel(self, stop: BaseException) -> None:
        """The rest of the cell would otherwise run during a later one."""
        self.stop = stop
        if self.task and self.task.cancel():
            self.task.get_loop().call_soon_threadsafe(lambda: None)  # This wakes the loop.

    def run(self, cell: Coroutine[Any, Any, None]) -> None:
        self.stop = None
        self.busy = True
        try:
            failure = self.finish(cell)
        finally:
            self.task = None
            self.busy = False
            cell.close()
        if self.stop:
            # The cancelled task's traceback shows where the cell was waiting.
            raise self.stop.with_traceback(failure.__traceback__ if failure else None)
        if failure:
            raise failure

    def finish(self, cell: Coroutine[Any, Any, None]) -> BaseException | None:
        import asyncio  # It takes longer to import than all the rest.

        if not self.loop or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        loop = self.loop
        asyncio.set_event_loop(loop)
        self.task = task = loop.create_task(outcome_of(cell))
        task.add_done_callback(lambda _: loop.stop())
        if self.stop:
            task.cancel()
        while not task.done():
            try:
                loop.run_forever()
            except (KeyboardInterrupt, SystemExit) as stop:
                self.cancel(stop)
        return None if task.cancelled() else task.result()
