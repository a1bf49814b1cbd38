"""Finds the packages and plugins that a suite needs. A plugin is known by its module."""

from __future__ import annotations

import os
import re

from .suite import Suite, Unusable, is_installed

__tracebackhide__ = True

PACKAGES = {"yaml": "pyyaml", "xdist": "pytest-xdist", "dateutil": "python-dateutil", "PIL": "pillow"}
PLUGIN_OPTIONS = {"--cov": "pytest_cov", "-n": "xdist", "--timeout": "pytest_timeout"}
PLUGIN_FIXTURES = {
    "mocker": "pytest_mock",
    "benchmark": "pytest_benchmark",
    "event_loop": "pytest_asyncio",
    "freezer": "pytest_freezer",
    "fs": "pyfakefs",
    "httpx_mock": "pytest_httpx",
    "requests_mock": "requests_mock",
    "snapshot": "syrupy",
    "subtests": "pytest_subtests",
}
PYTEST_FIXTURES = (
    r"self|cls|request|cap(sys|fd|log|tee)\w*|monkeypatch|recwarn|tmp_?(path|dir)\w*|pytestconfig"
)


def lack(what: str, module: str) -> str:
    package = PACKAGES.get(module, module.replace("_", "-"))
    return f"{what}, but {package} is not installed; add --setup 'pip install {package}'"


def check_needs(suite: Suite, script: bool) -> None:
    """Raises Unusable if the suite needs a package that is not here."""
    needs = [] if script else [("the suite needs pytest", "pytest")]
    for source, node, module in suite.foreign if suite.program.path else ():
        if (
            node in source.tree.body
            and suite.is_collected(source.path)
            and b"importorskip" not in source.bytes
        ):
            needs.append((f"{source.name}:{node.lineno} imports {module}", module.partition(".")[0]))
    for module in ("trio", "anyio"):
        if f"mark.{module}" in suite.text:
            needs.append((f"the suite has {module} tests", "pytest_trio" if module == "trio" else module))
    if has_async_fixtures(suite):
        needs.append(("the suite has an async fixture", "pytest_asyncio"))
    for name in (
        () if script else filter(os.path.isfile, ("pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml"))
    ):
        with open(name, errors="replace") as file:
            added = "".join(re.findall(r"^addopts.*(?:\n[ \t].*)*", file.read(), re.MULTILINE))
        for option, module in PLUGIN_OPTIONS.items():
            if re.search(rf"""[\s"'=]{option}\b""", added):
                needs.append((f"{name} adds {option}", module))
    for what, module in needs:
        if not is_installed(module):
            raise Unusable(lack(what, module))


def has_async_fixtures(suite: Suite) -> bool:
    return bool(re.search(r"@(pytest\.)?fixture.*\n\s*async def", suite.text)) and "anyio" not in suite.words


def missing_fixture(suite: Suite, name: str) -> str | None:
    """Explains a fixture that pytest has not found, if the suite's text bears that out."""
    import ast

    module = PLUGIN_FIXTURES.get(name)
    nodes = [node for source in suite.sources.values() for node in source.nodes]
    functions = [node for node in nodes if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))]
    asked = any(
        name in [argument.arg for argument in function.args.args]
        and (function.name.startswith("test") or function.decorator_list)
        and all(re.search("'(mark|fixture)'", ast.dump(decorator)) for decorator in function.decorator_list)
        for function in functions
    )
    if not asked or re.fullmatch(PYTEST_FIXTURES, name) or (module and is_installed(module)):
        return None
    if re.search(rf"""def {name}\(|(parametrize\(\s*|name=)[^)]*\b{name}\b""", suite.text):
        return None
    if module:
        return lack(f"the suite uses the fixture {name}", module)
    return f"the suite uses the fixture {name}, which nothing defines; add --setup 'pip install ITS-PLUGIN'"
