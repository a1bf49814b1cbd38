"""Sandboxes for LangChain Deep Agents and for Inspect AI. See sbx-deepagents(7) and sbx-inspect(7)."""

from typing import TYPE_CHECKING

from ._tools import SbxError

__all__ = ["SbxError", "SbxSandbox"]

if TYPE_CHECKING:
    from ._sandbox import SbxSandbox
else:

    def __getattr__(name: str) -> type:
        """Imports LangChain only on demand, so that Inspect can do without it."""
        if name != "SbxSandbox":
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        from ._sandbox import SbxSandbox

        return SbxSandbox
