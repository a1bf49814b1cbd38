"""execute() and aexecute()."""

import asyncio
import json
import signal
import threading

import pytest
from deepagents.backends.protocol import ExecuteResponse
from sbx_deepagents import SbxSandbox


def lingering(directory):
    return f"mkdir {directory}; sleep 600 & echo $! >{directory}/pid; wait"


def await_start(box, directory):
    assert box.execute(f"until [ -s {directory}/pid ]; do sleep 0.02; done").exit_code == 0


def is_running(box, directory):
    return box.execute(f"grep -q sleep /proc/$(cat {directory}/pid)/cmdline").exit_code == 0


@pytest.mark.parametrize(
    ("command", "output", "code"),
    [
        ("", "", 0),
        ("echo err >&2; echo out; exit 125", "out\nerr\n", 125),
        ("printf out; printf err >&2; exit 124", "out\nerr", 124),
        ("cat; printf err >&2; kill -9 $$", "err", 137),
        (r"printf 'a\377\000\303\251'", "a\ufffd\0é", 0),
    ],
)
def test_the_streams_are_joined_and_the_code_is_kept(box, command, output, code):
    assert box.execute(command) == ExecuteResponse(output, code, truncated=False)


def test_long_output_keeps_both_ends(box):
    result = box.execute("echo first; head -c 5000000 /dev/zero | tr '\\0' x; echo last")
    assert result.truncated and len(result.output) <= 4 << 20
    assert result.output.startswith("first\n") and result.output.endswith("last\n")


@pytest.mark.local
def test_the_largest_page_can_be_read(box, directory):
    text = "\x01" * 500_000
    box.write(f"{directory}/a.txt", text)
    assert box.read(f"{directory}/a.txt").file_data["content"] == text


@pytest.mark.local
def test_a_command_may_be_longer_than_an_argument(box):
    assert box.execute(f"printf %s {'x' * 300_000} | wc -c").output == "300000\n"


@pytest.mark.local
@pytest.mark.parametrize("command", ["echo \0", "echo \ud800"])
def test_a_command_that_is_not_text_cannot_run(box, command):
    result = box.execute(command)
    assert result.exit_code == 126 and "NUL" in result.output


async def test_a_call_s_timeout_wins_over_the_instance_s(box):
    hasty = SbxSandbox(box.id, timeout=0.2)
    by_instance, by_call, longer, unlimited = await asyncio.gather(
        hasty.aexecute("sleep 30"),
        box.aexecute("printf early; sleep 30", timeout=1),
        hasty.aexecute("sleep 1", timeout=30),
        hasty.aexecute("sleep 1", timeout=0),
    )
    assert by_instance == ExecuteResponse("sbx: the command was killed at its timeout of 0.2s\n", 124)
    assert by_call == ExecuteResponse("early\nsbx: the command was killed at its timeout of 1s\n", 124)
    assert longer == unlimited == ExecuteResponse("", 0)


@pytest.mark.local
def test_the_timeout_is_a_minute_by_default(box, wrap):
    spy = wrap("sbx-exec", 'tee "$0.json" | real "$@"')
    box.execute("true")
    assert json.loads(spy.with_suffix(".json").read_text())["exec"]["timeout"] == 60


@pytest.mark.local
@pytest.mark.parametrize("timeout", [-1, float("nan")])
def test_a_senseless_timeout_is_refused(box, timeout):
    with pytest.raises(ValueError, match="timeout"):
        box.execute("true", timeout=timeout)
    with pytest.raises(ValueError, match="timeout"):
        SbxSandbox(box.id, timeout=timeout)


async def test_cancelling_kills_the_command(box, directory):
    task = asyncio.create_task(box.aexecute(lingering(directory), timeout=600))
    await asyncio.to_thread(await_start, box, directory)
    assert is_running(box, directory)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not is_running(box, directory)


def test_an_interrupt_kills_the_command(box, directory):
    def interrupt():
        await_start(box, directory)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        box.execute(lingering(directory), timeout=600)
    assert not is_running(box, directory)


@pytest.mark.local
async def test_async_commands_do_not_wait_for_each_other(box, directory):
    count = 40  # more than the threads of asyncio's pool
    meet = f"mkdir -p {directory}/$$; until set -- {directory}/*; [ $# = {count} ]; do sleep 0.1; done"
    results = await asyncio.gather(*(box.aexecute(meet, timeout=20) for _ in range(count)))
    assert [result.exit_code for result in results] == [0] * count
