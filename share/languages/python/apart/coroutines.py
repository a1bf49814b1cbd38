"""Awaiting across the link. A coroutine runs as a task on its own side, and the other side polls it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .peer import Peer

__tracebackhide__ = True

# How long a poll lets an idle loop run, in seconds.
SLICE = 0.005
own_loop: asyncio.AbstractEventLoop | None = None


class Job:
    """A task, wrapped so that whatever it raises is kept for the side that waits."""

    def __init__(self, awaitable: Awaitable[Any]) -> None:
        self.result: Any = None
        self.error: BaseException | None = None
        self.task = loop().create_task(self.run(awaitable))

    async def run(self, awaitable: Awaitable[Any]) -> None:
        try:
            self.result = await awaitable
        except BaseException as error:  # noqa: BLE001
            self.error = error


def loop() -> asyncio.AbstractEventLoop:
    global own_loop
    running = asyncio._get_running_loop()
    if not running and not own_loop:
        own_loop = asyncio.new_event_loop()
    return running or own_loop  # type: ignore[return-value]


def in_loop(function: Callable[[], Any]) -> Any:
    """Calls the function while a loop runs, as it would be called from an async test."""
    if loop().is_running():
        return function()

    # StopIteration cannot leave a coroutine, so the outcome is returned.
    async def call() -> tuple[Any, BaseException | None]:
        try:
            return function(), None
        except BaseException as error:  # noqa: BLE001
            return None, error

    result, error = loop().run_until_complete(call())
    if error is not None:
        raise error
    return result


def start(awaitable: Awaitable[Any]) -> Job:
    return Job(awaitable)


def poll(job: Job, cancel: bool) -> tuple[Any, ...]:
    """Returns (result,) once the job is done, and () until then."""
    if cancel:
        job.task.cancel()
    if not loop().is_running():
        loop().run_until_complete(asyncio.wait([job.task], timeout=SLICE))
    if not job.task.done():
        return ()
    if job.error is not None:
        raise job.error
    job.task.result()
    return (job.result,)


async def wait(peer: Peer, awaitable: Any) -> Any:
    job, cancel = peer.ask("start", awaitable), False
    while True:
        try:
            # Tasks that were started together all begin before any of them is polled.
            await asyncio.sleep(0)
        except asyncio.CancelledError:
            cancel = True
        outcome, cancel = peer.ask("poll", job, cancel), False
        if outcome:
            return outcome[0]


def stand_in(peer: Peer, number: int) -> Any:
    """Returns a real coroutine, since asyncio drives nothing else."""

    async def remote() -> Any:
        return await wait(peer, peer.table.by_number[number].value)

    return peer.table.accept(number, remote()).value
