"""The sandbox provider "sbx" for Inspect AI, which loads this as an entry point. See sbx-inspect(7)."""

from ._config import SbxConfig
from ._provider import SbxEnvironment

__all__ = ["SbxConfig", "SbxEnvironment"]
