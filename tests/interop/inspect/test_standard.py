"""Inspect's own checks of a sandbox provider."""

import pytest
from inspect_ai.util import SandboxUserUnsupportedError
from inspect_ai.util._sandbox.self_check import *

NEED_A_SECOND_USER = {"test_exec_as_user", "test_read_file_as_user", "test_write_file_as_user"}


@pytest.fixture
def sandbox_env(box, request):
    if request.node.originalname in NEED_A_SECOND_USER:
        request.applymarker(pytest.mark.xfail(raises=SandboxUserUnsupportedError, strict=True))
    return box
