"""Who owns a sandbox, and what raises."""

import asyncio
import json
import os
import re
import subprocess
from urllib.request import urlopen

import pytest
from sbx_deepagents import SbxError, SbxSandbox
from sbx_deepagents._options import CreateOptions, flags

TRIES = 6  # how often a tool sends a request that fails


def tool(*argv):
    return subprocess.check_output(argv, stdin=subprocess.DEVNULL, text=True)


def live():
    return sorted(tool("sbx-list", "--jq", ".sandbox.id").split())


def fault(op, kind, **more):
    body = json.dumps({"op": op, "kind": kind, **more}).encode()
    urlopen(os.environ["SBX_TEST_DOUBLE"] + "/_fake/fault", body).close()


async def all_raise(sandbox, code):
    """Gives the errors of the three kinds of call."""
    errors = await asyncio.gather(
        sandbox.aexecute("true"),
        sandbox.aupload_files([("/tmp/a", b"")]),
        sandbox.adownload_files(["/tmp/a"]),
        return_exceptions=True,
    )
    assert [(type(error), error.code) for error in errors] == [(SbxError, code)] * 3
    return errors


@pytest.fixture(autouse=True)
def nothing_leaks():
    before = live()
    yield
    assert live() == before


def test_a_wrapped_sandbox_lives_on():
    tool("sbx-create", "-s", "theirs")
    assert SbxSandbox("theirs").write("/tmp/note", "kept").error is None
    assert tool("sbx-get", "-s", "theirs", "--raw", "/tmp/note") == "kept"
    tool("sbx-delete", "-s", "theirs")


@pytest.mark.parametrize("error", [LookupError, KeyboardInterrupt])
def test_an_exception_ends_a_created_sandbox(error):
    with pytest.raises(error), SbxSandbox.create() as sandbox:
        assert sandbox.id.startswith(os.environ["SBX_BACKEND"] + ":") and sandbox.id in live()
        raise error


async def test_a_sandbox_that_has_ended_raises():
    async with SbxSandbox.acreate() as sandbox:
        assert (await sandbox.aexecute("echo hi")).output == "hi\n"
    await all_raise(sandbox, "sandbox_not_found")


@pytest.mark.local
async def test_a_sandbox_that_has_expired_raises():
    async with SbxSandbox.acreate(ttl=0.2) as sandbox:
        while sandbox.id in live():
            await asyncio.sleep(0.05)
        await all_raise(sandbox, "sandbox_not_found")


async def test_cancelling_ends_a_created_sandbox():
    with pytest.raises(asyncio.CancelledError):
        async with SbxSandbox.acreate():
            asyncio.current_task().cancel()
            await asyncio.Future()


@pytest.mark.local
async def test_cancelling_stops_a_set_up():
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0.5), SbxSandbox.acreate(setup="sleep 600"):
            pytest.fail("it was created")


@pytest.mark.local
def test_an_interrupt_just_after_the_create_leaves_no_sandbox(wrap):
    async def create():
        async with SbxSandbox.acreate():
            pytest.fail("it was not cancelled")

    wrap("sbx-create", 'real "$@"; sleep 0.2; kill -INT $PPID; exec sleep 600')
    with pytest.raises(KeyboardInterrupt), SbxSandbox.create():
        pytest.fail("it was not interrupted")
    with pytest.raises(KeyboardInterrupt):
        asyncio.run(create())


@pytest.mark.local
def test_options_reach_the_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("SBX_BACKEND", "none")
    options = {
        "backend": "local",
        "name": "-n",
        "env": {"A": "--probe", "B": "b=$c"},
        "mount": [tmp_path],
        "setup": "echo made >note",
        "setup_net": True,
        "image": None,
    }
    with SbxSandbox.create(timeout=0.2, **options) as first:
        assert first.id == "local:-n"
        line = f'test -d {tmp_path} && echo "$A $B" >>note'
        assert first.execute(line, timeout=30).exit_code == 0
        assert first.execute("sleep 30").exit_code == 124
        with SbxSandbox.create(backend="local", from_=first.id) as second:
            assert second.execute("cat note").output == "made\n--probe b=$c\n"
    monkeypatch.undo()


@pytest.mark.local
def test_the_options_are_those_of_sbx_create():
    theirs = set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", tool("sbx-create", "--help"), re.MULTILINE))
    ours = set(flags(dict.fromkeys(CreateOptions.__annotations__, True)))
    assert theirs == ours | {"--probe", "--jq", "--dotenv", "--help", "--version"}


@pytest.mark.local
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"probe": True}, TypeError, "probe"),
        ({"timeout": -1}, ValueError, "timeout"),
        ({"ttl": "soon"}, SbxError, "--ttl"),
        ({"setup": "echo the reason >&2; false"}, SbxError, "the reason"),
    ],
)
def test_a_create_that_fails_says_why(options, error, words):
    with pytest.raises(error, match=words), SbxSandbox.create(**options):
        pytest.fail("it was created")


@pytest.mark.local
async def test_an_id_is_never_a_flag():
    await all_raise(SbxSandbox("--help"), "sandbox_not_found")
    await all_raise(SbxSandbox("../a"), "invalid_sandbox")


@pytest.mark.local
async def test_a_tool_that_is_missing_or_broken_raises(wrap, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        errors = await all_raise(SbxSandbox("box"), "usage")
    assert "'sbx-exec' is not on PATH" in str(errors[0])
    wrap("sbx-exec", "echo no libjq >&2; exit 127")
    with pytest.raises(SbxError, match="status 127 and no record\nno libjq"):
        SbxSandbox("box").execute("true")


@pytest.mark.cloud
async def test_a_bad_key_raises(box, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv(os.environ["SBX_BACKEND"].upper() + "_API_KEY", "wrong-key-0123456789")
        errors = await all_raise(box, "auth_failed")
    assert not any(error.retryable or "wrong-key" in str(error) for error in errors)


@pytest.mark.cloud
async def test_a_server_fault_raises(box):
    fault("get", "500", times=3 * TRIES)
    errors = await all_raise(box, "provider_error")
    assert all(error.retryable and "500" in str(error) for error in errors)


@pytest.mark.cloud
def test_a_refusal_is_not_hidden_by_an_earlier_file_s_error(box):
    box.execute("truncate -s 1M /tmp/large")
    fault("read", "credit")  # only a large file needs that call
    with pytest.raises(SbxError) as caught:
        box.download_files(["/tmp/missing", "/tmp/large"])
    assert caught.value.code == "no_credit"
