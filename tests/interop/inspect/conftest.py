"""inspect.bats runs these tests on the backend of SBX_BACKEND, with the package installed."""

import pytest
from sbx_deepagents.inspect import SbxEnvironment


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
async def box(anyio_backend):
    """Shared, so each test keeps to paths of its own."""
    environments = await SbxEnvironment.sample_init("task", None, {})
    yield environments["default"]
    await SbxEnvironment.sample_cleanup("task", None, environments, False)
