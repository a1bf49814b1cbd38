"""Installs packages in the current directory, and leaves nothing there that runs unless it is imported.

usage: python3 -I install_packages.py [--source] NAME...

If the names are at fault, the last line starts with "cannot install:".
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Python runs the first three when it starts. The others would take the place of the tests' runner.
UNASKED = ("*.pth", "sitecustomize*", "usercustomize*", "pytest", "pytest.*", "_pytest", "_pytest.*")

# --only-binary does not cover a dependency that a wheel gives as a URL. To build one, pip starts Python
# or a version control program, so this runs pip without letting it do that.
PIP_WITHOUT_BUILDS = """
import os, runpy, sys

def refuse_builds(event, details):
    if event == "subprocess.Popen" and os.fsdecode(details[0] or details[1][0]) in (sys.executable, "git", "hg", "svn", "bzr"):
        raise OSError("sbx refuses to build")

sys.addaudithook(refuse_builds)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"""


def find_fault(log: str, source: bool) -> str | None:
    """Returns what is wrong with the names. Only its log tells an index that is down from an unknown name."""
    unreached = [why for why in re.findall(r"Could not fetch URL \S+ (.*)", log) if not why.startswith("404")]
    if unreached:
        sys.exit(f"the package index failed: {unreached[-1][:300]}")
    if missing := re.search(r"ERROR: No matching distribution found for (\S+)", log):
        wheel = "" if source else ", or it has no wheel for this machine"
        return f"there is no package '{missing[1][:100]}'{wheel}"
    if "sbx refuses to build" in log:
        return "one of these packages needs another that must be built from its source"
    if "ResolutionImpossible" in log:
        return "no versions of these packages and of those that they need go together"
    if source and re.search("subprocess-exited-with-error|metadata-generation-failed|Failed building", log):
        return "a package could not be built from its source"
    return None


def install(names: list[str], source: bool) -> None:
    with tempfile.NamedTemporaryFile("r", errors="replace") as log:
        start = ["-m", "pip"] if source else ["-c", PIP_WITHOUT_BUILDS]
        pip = [sys.executable, "-I", *start, "install", "--quiet", "--no-input", "--log", log.name]
        kinds = ["--prefer-binary"] if source else ["--only-binary", ":all:"]
        place = ["--no-user", "--target", "."]
        if subprocess.call([*pip, "--progress-bar", "off", *kinds, *place, "--", *names]) != 0:
            fault = find_fault(log.read(), source)
            sys.exit(f"cannot install: {fault}" if fault else 1)


def remove_hooks() -> None:
    for pattern in UNASKED:
        for path in list(Path().glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    # pytest loads every plugin that such a file declares.
    for path in Path().glob("*/entry_points.txt"):
        if b"pytest11" in path.read_bytes():
            path.unlink()


def main(words: list[str]) -> None:
    # Whatever an index has under a name of the standard library, it is not what the program means.
    standard = {name.lower().replace("_", "-") for name in getattr(sys, "stdlib_module_names", ())}
    names = [word for word in words if word != "--source" and word not in standard]
    if names:
        os.environ["PIP_ROOT_USER_ACTION"] = "ignore"
        install(names, "--source" in words)
        remove_hooks()


main(sys.argv[1:])
