"""Turns matplotlib's figures into PNG images, and never imports matplotlib itself."""

from __future__ import annotations

import importlib.machinery
import io
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any

PYPLOT = "matplotlib.pyplot"


class AfterImport:
    """An entry of sys.meta_path that calls a function with one module, once that has been imported."""

    def __init__(self, name: str, then: Callable[[types.ModuleType], None]) -> None:
        self.name = name
        self.then = then

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path, target) if name == self.name else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_tell(module: types.ModuleType) -> None:
                execute(module)
                self.then(module)

            vars(spec.loader)["exec_module"] = execute_and_tell
        return spec


class Figures:
    def __init__(self) -> None:
        self.images: list[bytes] = []
        sys.meta_path.insert(0, AfterImport(PYPLOT, self.replace_show))

    def replace_show(self, pyplot: types.ModuleType) -> None:
        # A backend of our own would be lost to matplotlib.use("Agg"), which many programs call.
        def show(*_: object, **__: object) -> None:
            self.show()

        vars(pyplot)["show"] = show

    def show(self) -> None:
        """Draws the open figures, and closes them."""
        pyplot = sys.modules.get(PYPLOT)
        for number in pyplot.get_fignums() if pyplot else ():
            self.draw(sys.modules[PYPLOT].figure(number))
        self.close_all()

    def add_value(self, value: Any) -> None:
        module, pyplot = sys.modules.get("matplotlib.figure"), sys.modules.get(PYPLOT)
        if module and isinstance(value, module.Figure):
            # An open figure is drawn in its turn.
            if not (pyplot and any(pyplot.figure(number) is value for number in pyplot.get_fignums())):
                self.draw(value)
        elif callable(getattr(type(value), "_repr_png_", None)):
            image = value._repr_png_()
            if isinstance(image, bytes) and image:
                self.images.append(image)

    def draw(self, figure: Any) -> None:
        image = io.BytesIO()
        figure.savefig(image, format="png", bbox_inches="tight")
        self.images.append(image.getvalue())

    def close_all(self) -> None:
        if PYPLOT in sys.modules:
            sys.modules[PYPLOT].close("all")

    def take(self) -> list[bytes]:
        """Returns the cell's images. A figure that could not be drawn is not left for the next cell."""
        self.close_all()
        images, self.images = self.images, []
        return images
