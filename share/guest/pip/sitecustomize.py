"""Keeps what a setup installs with pip from resting on host packages that it has broken.

pip counts the host's matplotlib as installed, even when it puts a new NumPy over the one that
matplotlib was built for.  So once a compiled package shadows one of the host's, the setup's pip
commands run again with the host's packages out of sight.
"""

import json
import os
import re
import site
import sys
from importlib.machinery import ModuleSpec, PathFinder

HOSTS = [path for path in sys.path if path in site.getsitepackages()]
HISTORY = os.path.join(os.path.dirname(__file__), "commands")
VIEW = "SBX_PIP_VIEW"
AT_START = set(sys.modules)
CLAIM = (
    "import sys, importlib.machinery as m, importlib.util as u; s = m.PathFinder.find_spec({0!a}, [{1!a}]);"
    " s and sys.modules.setdefault({0!a}, u.module_from_spec(s))\n"
)


class HostFinder:
    """Lets pip import from the directories that it no longer searches for installed packages."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        return PathFinder.find_spec(name, HOSTS) if path is None else None


def distributions(directory: str) -> "dict[str, str]":
    """Maps each name, as PEP 503 normalises it, to the directory of its metadata."""
    return {
        re.sub(r"[_.]+", "-", re.split(r"-|\.egg-info", entry)[0]).lower(): os.path.join(directory, entry)
        for entry in (os.listdir(directory) if os.path.isdir(directory) else [])
        if entry.endswith((".dist-info", ".egg-info"))
    }


def is_compiled(metadata: str) -> bool:
    try:
        with open(os.path.join(metadata, "RECORD"), "rb") as record:
            return b".so," in record.read()
    except OSError:
        return False


def host_is_shadowed() -> bool:
    hosts = {name for directory in HOSTS for name in distributions(directory)}
    own = distributions(site.getusersitepackages())
    return any(is_compiled(own[name]) for name in hosts.intersection(own))


def run(directory: str, words: "list[str]", view: str) -> int:
    import subprocess

    return subprocess.call(
        [sys.executable, *words], cwd=directory, env={**os.environ, VIEW: view}, close_fds=False
    )


def install(words: "list[str]") -> int:
    if not host_is_shadowed():
        status = run(".", words, "all")
        if status != 0:
            return status
        with open(HISTORY, "a+") as history:
            if not host_is_shadowed():
                print(json.dumps([os.getcwd(), words]), file=history)
                return 0
            print("sbx: installing again without the host's packages, which may no longer fit", file=sys.stderr)
            history.seek(0)
            # An earlier command may fail now, because the setup has removed its files.
            for directory, earlier in map(json.loads, history):
                if os.path.isdir(directory):
                    run(directory, earlier, "own")
    return run(".", words, "own")


def claim_namespaces() -> None:
    """A host's .pth file may bind a namespace package to its own copy, as Debian's does with mpl_toolkits.

    The setup's .pth files are read earlier, so one of those gets in first.
    """
    own = site.getusersitepackages()
    for name in AT_START:
        directory = os.path.join(own, name)
        if os.path.isdir(directory) and not os.path.exists(os.path.join(directory, "__init__.py")):
            with open(os.path.join(own, f"sbx-{name}.pth"), "w") as file:
                file.write(CLAIM.format(name, own))


def main() -> None:
    with open("/proc/self/cmdline", "rb") as file:
        words = os.fsdecode(file.read()).split("\0")[1:-1]
    is_pip = any(re.search(r"(^|/|^-m)pip[0-9.]*$", word) for word in words[:3])
    # A virtual environment has chosen for itself whether it sees the host's packages.
    if not is_pip or "install" not in words or sys.prefix != sys.base_prefix:
        return
    if VIEW not in os.environ:
        status = install(words)
        claim_namespaces()
        os._exit(status if status >= 0 else 128 - status)
    if os.environ[VIEW] == "own":
        sys.path[:] = [path for path in sys.path if path not in HOSTS]
        sys.meta_path.append(HostFinder)


main()
