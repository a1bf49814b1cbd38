"""The provider: one sandbox for each sample, with the errors that Inspect's tools expect."""

import posixpath
import sys
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import Any, Literal, TypeVar, overload

import anyio
from inspect_ai.util import (
    ExecResult,
    SandboxConnection,
    SandboxEnvironment,
    SandboxUserUnsupportedError,
    concurrency,
    sandboxenv,
)
from inspect_ai.util._subprocess import max_subprocesses_context_var
from pydantic import BaseModel

from .._tools import start_thread
from . import _guest, _lifetime
from ._config import CONFIG_FILE, SbxConfig

T = TypeVar("T")
Config = BaseModel | str | None


@sandboxenv(name="sbx")
class SbxEnvironment(SandboxEnvironment):
    """A sample's sandbox. `id` is what the sbx tools take as `-s`."""

    def __init__(self, id: str, workdir: str) -> None:
        super().__init__()
        self.id = id
        self._workdir = workdir
        self._user: list[str] = []

    @classmethod
    def config_files(cls) -> list[str]:
        return [CONFIG_FILE]

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> BaseModel:
        return SbxConfig.model_validate(config)

    @classmethod
    async def task_init(cls, task_name: str, config: Config) -> None:
        await _call(partial(_lifetime.prepare, config))

    @classmethod
    async def sample_init(
        cls, task_name: str, config: Config, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        # If this is cancelled just as the sandbox has started, task_cleanup() ends it.
        handle = await _call(partial(_lifetime.start, config))
        return {"default": cls(handle["id"], handle["workdir"])}

    @classmethod
    async def sample_cleanup(
        cls, task_name: str, config: Config, environments: dict[str, SandboxEnvironment], interrupted: bool
    ) -> None:
        await _end([environment.as_type(cls).id for environment in environments.values()])

    @classmethod
    async def task_cleanup(cls, task_name: str, config: Config, cleanup: bool) -> None:
        """Inspect calls this only once every task of the run has ended."""
        if cleanup:
            await _end(_lifetime.held())
        for id in _lifetime.held():
            _lifetime.release(id)
            print(f"sbx: kept {id} until its ttl is up; look inside with: {_shell(id)}", file=sys.stderr)

    @classmethod
    async def cli_cleanup(cls, id: str | None) -> None:
        ids = [id] if id else await _call(_lifetime.listed)
        await _end(ids)
        print(f"sbx: ended {', '.join(ids) or 'no sandbox'}")

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        """A timeout is never retried, because the command may have had its effect."""
        await self._require_user(user)
        command = _guest.Command(cmd, _encoded(input or b""), cwd, env, timeout)
        async with _turn() if concurrency and self.id.startswith("local:") else nullcontext():
            return await _call(partial(_guest.execute, self.id, command))

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        await self._require_user(user)
        await _call(partial(_guest.write, self.id, posixpath.join(self._workdir, file), _encoded(contents)))

    @overload
    async def read_file(self, file: str, text: Literal[True] = True, *, user: str | None = None) -> str: ...

    @overload
    async def read_file(self, file: str, text: Literal[False], *, user: str | None = None) -> bytes: ...

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> str | bytes:
        await self._require_user(user)
        content = await _call(partial(_guest.read, self.id, posixpath.join(self._workdir, file)))
        return content.decode() if text else content

    async def connection(self, *, user: str | None = None) -> SandboxConnection:
        await self._require_user(user)
        return SandboxConnection(type="sbx", command=_shell(self.id))

    def default_polling_interval(self) -> float:
        return 0.2 if self.id.startswith("local:") else super().default_polling_interval()

    async def _require_user(self, user: str | None) -> None:
        if user is None:
            return
        self._user = self._user or await _call(partial(_guest.user, self.id))
        if user not in self._user:
            raise SandboxUserUnsupportedError(f"an sbx sandbox has only one user, and it is not '{user}'")


async def _call(work: Callable[[], T]) -> T:
    """Does what in_thread() does under anyio, whose cancellation would also cut the last wait short."""
    outcome, cancel = start_thread(work)
    join = partial(
        anyio.to_thread.run_sync, wait, [outcome], abandon_on_cancel=True, limiter=anyio.CapacityLimiter(2)
    )
    try:
        await join()
    except BaseException:
        cancel()
        with anyio.CancelScope(shield=True):
            await join()
        raise
    return outcome.result()


async def _end(ids: list[str]) -> None:
    with anyio.CancelScope(shield=True):
        await _call(partial(_lifetime.end, ids))


def _turn() -> AbstractAsyncContextManager[object]:
    """Applies --max-subprocesses, so that commands do not time out for want of a core."""
    return concurrency("subprocesses", max_subprocesses_context_var.get(), resizable=True)


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _shell(id: str) -> str:
    return f"sbx-exec -s {id} --tty"
