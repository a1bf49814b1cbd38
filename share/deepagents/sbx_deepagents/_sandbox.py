"""The backend. Deep Agents builds its file tools on execute() and upload_files()."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Self, Unpack

from deepagents.backends.protocol import ExecuteResponse, FileDownloadResponse, FileUploadResponse
from deepagents.backends.sandbox import BaseSandbox

from ._files import download, upload
from ._options import CreateOptions, flags
from ._tools import CANNOT_RUN, NOT_TEXT, OUT_OF_MEMORY, checked, in_thread, is_text, run, timeout_seconds

DEFAULT_TIMEOUT = 60
# read() prints up to 500 KiB as JSON, which can make it six times as long.
MAX_OUTPUT = "4M"


class SbxSandbox(BaseSandbox):
    """A Deep Agents backend on a sandbox of any sbx backend.

    What the agent can put right, such as a failed command or a missing file, is in the response.
    Anything else, such as a bad key or an expired sandbox, raises SbxError.
    """

    def __init__(self, id: str, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        """Wraps the sandbox `BACKEND:ID`, or one by name, and never ends it.

        A command is killed after `timeout` seconds, unless it has its own; 0 is no limit.
        """
        self._id = id
        self._timeout = timeout_seconds(timeout)

    @classmethod
    @contextmanager
    def create(cls, *, timeout: float = DEFAULT_TIMEOUT, **options: Unpack[CreateOptions]) -> Iterator[Self]:
        """Starts a sandbox, with the options of sbx-create(1), and ends it however the block is left."""
        record = checked(run("sbx-create", {}, *flags(options), undo="sbx-delete"))
        try:
            yield cls(record["sandbox"]["id"], timeout=timeout)
        finally:
            checked(run("sbx-delete", record))

    @classmethod
    @asynccontextmanager
    async def acreate(
        cls, *, timeout: float = DEFAULT_TIMEOUT, **options: Unpack[CreateOptions]
    ) -> AsyncIterator[Self]:
        """create(), for `async with`."""
        stack = ExitStack()
        try:
            yield await in_thread(lambda: stack.enter_context(cls.create(timeout=timeout, **options)))
        finally:
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, stack.close))

    @property
    def id(self) -> str:
        """What the sbx tools take as `-s`."""
        return self._id

    def execute(self, command: str, *, timeout: float | None = None) -> ExecuteResponse:
        """Runs a line with sh. The output is its stdout, its stderr, and why it was killed, if it was."""
        seconds = self._timeout if timeout is None else timeout_seconds(timeout)
        if not is_text(command):
            return ExecuteResponse(NOT_TEXT, CANNOT_RUN)
        record = {"sandbox": self.id, "exec": {"command": command, "timeout": seconds}}
        result = checked(run("sbx-exec", record, f"--max-output={MAX_OUTPUT}"))["result"]
        ending = {
            "timeout": f"sbx: the command was killed at its timeout of {seconds:g}s\n",
            "out_of_memory": OUT_OF_MEMORY,
        }.get(result["status"], "")
        output = _joined(result["stdout"], result["stderr"], ending)
        return ExecuteResponse(output, result["exit_code"], result["truncated"])

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        """Writes each file, in order, at its absolute path, and makes missing directories."""
        errors = upload(self.id, files)
        return [FileUploadResponse(path, error) for (path, _), error in zip(files, errors, strict=True)]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        """Reads the file at each absolute path."""
        files = download(self.id, paths)
        return [FileDownloadResponse(path, *file) for path, file in zip(paths, files, strict=True)]

    # These three are overridden because the inherited ones leave their tool running when cancelled.

    async def aexecute(self, command: str, *, timeout: float | None = None) -> ExecuteResponse:
        return await in_thread(lambda: self.execute(command, timeout=timeout))

    async def aupload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return await in_thread(lambda: self.upload_files(files))

    async def adownload_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return await in_thread(lambda: self.download_files(paths))


def _joined(*parts: str) -> str:
    """Each part starts on a line of its own."""
    text = ""
    for part in filter(None, parts):
        text += part if not text or text.endswith("\n") else "\n" + part
    return text
