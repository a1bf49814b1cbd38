"""Limits what `from program import *` gives to a suite."""

from __future__ import annotations

import builtins
import re
import types

from .suite import Source, Suite

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Callable, Iterable
    from typing import Any

__tracebackhide__ = True

RESERVED = re.compile(
    r"__|_?pytest|(set_?up|tear_?down)(_?(module|function))?$|collect_ignore", re.IGNORECASE
)


def is_under_test(name: str, source: Source) -> bool:
    """Tells whether the suite means the program's function by a name that already means something else."""
    import ast

    bound = set(dir(builtins))
    for node in source.nodes:
        if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Load):
            bound.update(
                str(getattr(node, key, "")).partition(".")[0] for key in ("id", "arg", "name", "asname")
            )

    def has_free_names(scope: ast.AST) -> bool:
        return any(
            isinstance(n, ast.Name) and n.id not in bound and n.id[:2] != "__" for n in ast.walk(scope)
        )

    return not has_free_names(source.tree) or any(
        isinstance(node, ast.FunctionDef)
        and f"{node.name}_".startswith(f"test_{name}_")
        and not has_free_names(node)
        for node in source.nodes
    )


def filter_star_imports(suite: Suite, exports: Callable[[Any], Iterable[tuple[str, bool]] | None]) -> None:
    """Lets `import *` give the suite only names that it uses, and none that would change its meaning.

    `exports` lists the names of one of the program's modules, each with whether the program defines it.
    """
    real = builtins.__import__

    def is_wanted(name: str, own: bool, space: dict[str, Any], source: Source) -> bool:
        if name not in suite.words or RESERVED.match(name):
            return False
        if name not in space and not hasattr(builtins, name):
            return True
        used = any(getattr(node, "id", None) == name for node in source.nodes)
        if not own or not used or is_under_test(name, source):
            return own and used
        if name in space and getattr(space[name], "__module__", space["__name__"]) == space["__name__"]:
            return False
        if name in space and str(space[name].__module__).partition(".")[0] in suite.program.tops:
            return True
        raise ImportError(f"the program's {name} would replace the {name} that the suite uses; rename it")

    def filtered(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        source = fromlist == ("*",) and globals and suite.sources.get(globals.get("__file__"))
        module = real(name, globals, locals, ("__name__",) if source else fromlist, level)
        names = exports(module) if source else None
        if not source or names is None:
            return real(name, globals, locals, fromlist, level) if source else module
        wanted = [key for key, own in names if is_wanted(key, own, globals, source)]
        return types.SimpleNamespace(__all__=wanted, **{key: getattr(module, key) for key in wanted})

    builtins.__import__ = filtered


def exports_of(module: Any, is_own: Callable[[str], bool]) -> tuple[tuple[str, bool], ...]:
    names = getattr(module, "__all__", None)
    if names is None:
        names = [name for name in vars(module) if not name.startswith("_")]
    return tuple((name, is_own(str(getattr(getattr(module, name), "__module__", "")))) for name in names)
