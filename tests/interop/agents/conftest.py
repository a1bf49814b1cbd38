"""agents.bats runs these tests on the backend of SBX_BACKEND, with the package installed."""

import shlex
import shutil
import signal

import pytest
from sbx_deepagents import SbxSandbox

# A job in the background starts with SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def box():
    """Shared, so each test keeps to paths of its own."""
    with SbxSandbox.create() as sandbox:
        yield sandbox


@pytest.fixture
def directory(request):
    return f"/tmp/{request.node.name}"


@pytest.fixture
def wrap(tmp_path, monkeypatch):
    """Puts a script in a tool's place, and gives its path. In it, `real` runs the tool."""

    def wrap(tool, line):
        script = tmp_path / tool
        script.write_text(f'#!/bin/sh\nreal() {{ {shlex.quote(shutil.which(tool))} "$@"; }}\n{line}\n')
        script.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        return script

    return wrap
