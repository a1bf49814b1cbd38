"""A LangChain Deep Agents backend that runs on the sbx tools. See sbx-deepagents(7)."""

from ._sandbox import SbxSandbox
from ._tools import SbxError

__all__ = ["SbxError", "SbxSandbox"]
