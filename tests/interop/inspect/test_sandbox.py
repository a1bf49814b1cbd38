"""What Inspect's checks leave out about commands and files."""

import anyio
import pytest
from inspect_ai.util import (
    OutputLimitExceededError,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    override_sandbox_output_limit,
)
from sbx_deepagents.inspect import SbxEnvironment


async def is_running(box, duration):
    return (await box.exec(["pgrep", "-fx", f"sleep {duration}"], concurrency=False)).success


async def test_a_cancelled_command_is_gone_when_exec_returns(box):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(box.exec, ["sh", "-c", "sleep 601 & wait"])
        while not await is_running(box, 601):
            pass
        tasks.cancel_scope.cancel()
    assert not await is_running(box, 601)


async def test_a_timeout_gives_its_reason(box):
    with pytest.raises(SandboxTimeoutError) as caught:
        await box.exec(["sleep", "600"], timeout=1)
    assert caught.value.reason == "command"


async def test_a_flood_is_cut_to_the_limit(box):
    with override_sandbox_output_limit(1024), pytest.raises(OutputLimitExceededError, match="1 KiB") as cut:
        await box.exec(["seq", "1000000"])
    output = cut.value.truncated_output
    assert output.startswith("1\n2\n") and output.endswith("\n1000000\n") and len(output) <= 1024


async def test_a_huge_file_is_refused(box):
    await box.exec(["truncate", "-s", "1T", "huge"])
    with pytest.raises(OutputLimitExceededError, match="100 MiB"):
        await box.read_file("huge")


@pytest.mark.parametrize(
    ("command", "status"), [(["missing"], 127), (["sh", "-c", "/etc/passwd"], 126), (["echo", "\0"], 126)]
)
async def test_a_command_that_cannot_run_is_a_result(box, command, status):
    result = await box.exec(command)
    assert (result.success, result.returncode) == (False, status) and result.stderr


async def test_a_write_follows_links_and_keeps_the_mode(box):
    await box.exec(["sh", "-c", "install -m 700 /dev/null script && ln -s script link"])
    await box.write_file("link", "#!/bin/sh\necho ran\n")
    assert (await box.exec(["./script"])).stdout == "ran\n"


async def test_a_name_is_neither_code_nor_a_pattern(box):
    name = "-a '$(b)\n/*"
    await box.write_file(name, "one\r\n")
    assert await box.read_file(name) == "one\r\n"
    with pytest.raises(FileNotFoundError):
        await box.read_file(name[:-1] + "?")


@pytest.mark.parametrize(
    ("path", "error"),
    [
        ("/usr/new", PermissionError),
        ("/etc/passwd/new", FileNotFoundError),
        ("x" * 300, FileNotFoundError),
        ("\0", FileNotFoundError),
        ("", IsADirectoryError),
    ],
)
async def test_a_bad_path_is_an_error_that_a_model_is_shown(box, path, error):
    with pytest.raises(error):
        await box.write_file(path, "")
    with pytest.raises((FileNotFoundError, IsADirectoryError)):
        await box.read_file(path)


async def test_only_the_sandboxs_own_user_may_be_named(box):
    for option in "-u", "-un":
        own = (await box.exec(["id", option])).stdout.strip()
        assert (await box.exec(["true"], user=own)).success
    with pytest.raises(SandboxUserUnsupportedError):
        await box.read_file("/etc/passwd", user="root")


async def test_a_sandbox_that_has_ended_is_unavailable():
    environments = await SbxEnvironment.sample_init("task", None, {})
    box = environments["default"]
    await anyio.run_process(["sbx-delete", "-s", box.id])
    for call in box.exec(["true"]), box.read_file("a"), box.write_file("a", ""):
        with pytest.raises(SandboxUnavailableError):
            await call
    await SbxEnvironment.sample_cleanup("task", None, environments, False)
