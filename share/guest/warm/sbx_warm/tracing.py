"""Notes which modules each module imports. It imports nothing itself, so that it misses none."""

from __future__ import annotations

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

machinery: Any = sys.modules["_frozen_importlib"]


class Tracer:
    def __init__(self) -> None:
        # The needs include modules that were looked for and not found.
        self.needs: dict[str, set[str]] = {"": set()}
        self.loading = [""]
        self.seen = set(sys.modules)
        self.real_import, self.real_load = builtins.__import__, machinery._find_and_load
        vars(builtins)["__import__"], machinery._find_and_load = self.on_import, self.on_load

    def stop(self) -> None:
        vars(builtins)["__import__"], machinery._find_and_load = self.real_import, self.real_load

    def on_import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        """Sees the statements that find their module loaded already."""
        module = self.real_import(name, globals, locals, fromlist, level)
        whole = getattr(module, "__name__", name) if level else name
        parts = (f"{whole}.{part}" for part in fromlist or ())
        self.needs[self.loading[-1]].update([whole], filter(sys.modules.__contains__, parts))
        return module

    def on_load(self, name: str, importer: Any) -> Any:
        self.claim_new_modules().add(name)
        self.needs.setdefault(name, set())
        self.seen.add(name)
        self.loading.append(name)
        try:
            return self.real_load(name, importer)
        finally:
            self.claim_new_modules()
            self.loading.pop()

    def claim_new_modules(self) -> set[str]:
        """A module may put others in sys.modules by itself, as six does."""
        new, needs = sys.modules.keys() - self.seen, self.needs[self.loading[-1]]
        self.seen |= new
        needs |= new
        return needs
