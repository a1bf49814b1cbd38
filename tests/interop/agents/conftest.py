"""agents.bats runs these tests on the backend of SBX_BACKEND, with the package installed."""

import pytest
from sbx_deepagents import SbxSandbox


@pytest.fixture(scope="session")
def box():
    """Shared, so each test keeps to paths of its own."""
    with SbxSandbox.create() as sandbox:
        yield sandbox


@pytest.fixture
def folder(request):
    return f"/tmp/{request.node.name}"
