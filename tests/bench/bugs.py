"""Seeds one-line bugs in real packages, and keeps those that make a test fail.

A source file is drawn at random, and then one of the test files that import it or bear its name. One token
is changed on a line that one of its tests runs, and that test is the check. Tests run only in a sandbox.
"""

import io
import json
import random
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tokenize
from pathlib import Path

from measure import sh

CACHE = (Path(shutil.which("sbx-pick")).parent.parent / "bench").resolve()
# Each package's version, and how many bugs it gets.
PACKAGES = {"sympy": ("1.12", 12), "networkx": ("3.2.1", 7), "boltons": ("24.1.0", 6), "mpmath": ("1.3.0", 5)}
PAIRS = [("==", "!="), ("<", ">="), (">", "<="), ("+", "-"), ("+=", "-="), ("and", "or"), ("True", "False")]
SWAPS = dict(PAIRS) | {new: old for old, new in PAIRS} | {"0": "1", "1": "2", "2": "3", "min": "max", "max": "min"}
# Prints each line of a file that a passing test runs, with those tests.  It stops after a second of CPU time.
TRACER = """
import json, signal, sys, pytest
tests, lines = {}, set()
def on_line(frame, event, argument):
    lines.add(frame.f_lineno or 0)
    return on_line
class Plugin:
    def pytest_collection_finish(self):
        signal.signal(signal.SIGPROF, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_PROF, 1)
    def pytest_runtest_setup(self):
        lines.clear()
        sys.settrace(lambda frame, *_: on_line if frame.f_code.co_filename.endswith(sys.argv[1]) else None)
    def pytest_runtest_logreport(self, report):
        sys.settrace(sys.gettrace() if report.when == "setup" else None)
        for line in lines if report.when == "call" and report.passed else ():
            tests.setdefault(line, []).append(report.nodeid)
    def pytest_sessionfinish(self):
        signal.setitimer(signal.ITIMER_PROF, 0)
pytest.main(["-xq", sys.argv[2]], [Plugin()])
print(json.dumps(tests))
"""


def unpacked(name):
    version = PACKAGES[name][0]
    root, archive = CACHE / f"{name}-{version}", CACHE / f"{name}-{version}.tar.gz"
    if not archive.exists():
        download = ["download", "-q", "--no-deps", "--no-binary", name, "-d", CACHE, f"{name}=={version}"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    if not root.exists():
        with tarfile.open(archive) as sdist:
            sdist.extractall(CACHE)
    return root


def sandbox_options(name):
    """SymPy needs mpmath."""
    mpmath = unpacked("mpmath")
    return ["--mount", str(mpmath), "--env", f"PYTHONPATH={mpmath}"] if name == "sympy" else []


def check_of(test):
    return f"python3 -m pytest -xq {shlex.quote(test)}"


def run(*command, files=()):
    if files:
        sh("sbx-put -i -s seeding", input=json.dumps({"files": files}))
    line = ["sbx-exec", "-s", "seeding", "--no-fail", "--timeout", "40", *command]
    return json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)["result"]


def mutants(text, wanted):
    lines = text.splitlines(keepends=True)
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        (number, start), end = token.start, token.end[1]
        if str(number) in wanted and token.string in SWAPS and not lines[number - 1].lstrip().startswith("def "):
            yield number, lines[number - 1][:start] + SWAPS[token.string] + lines[number - 1][end:]


def with_line(text, number, line):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[: number - 1], line, *lines[number:]])


def try_to_break(root, source, suite, chance):
    text = (root / source).read_text()
    traced = run("--", "python3", "-c", TRACER, f"/{source}", suite)
    tests = {} if traced["exit_code"] else json.loads(traced["stdout"].splitlines()[-1])
    found = list(mutants(text, tests))
    for number, line in chance.sample(found, min(3, len(found))):
        test = chance.choice(tests[str(number)])
        # Bytecode would be trusted if the file kept its size and the second of its time.
        forget = f"rm -f {Path(source).parent}/__pycache__/{Path(source).stem}.*"
        run("-c", forget, files=[{"path": source, "text": with_line(text, number, line)}])
        result = run("-c", f"ulimit -t 5; {check_of(test)}")
        run("-c", forget, files=[{"path": source, "text": text}])
        if result["exit_code"] == 1:
            return {"source": source, "number": number, "line": line, "test": test, "result": result}
    return None


def bugs_in(name, chance):
    root = unpacked(name)
    files = sorted(str(path.relative_to(root)) for path in root.rglob("*.py"))
    tests = {path: (root / path).read_text() for path in files if Path(path).name.startswith("test_")}
    sources = [path for path in files if path.startswith(f"{name}/") and not re.search("test|__init__", path)]
    options = ["--ttl=2h", "--env=PYTHONDONTWRITEBYTECODE=", *sandbox_options(name)]
    subprocess.run(["sbx-create", "-n", "-s", "seeding", "-o", "box.json", *options], check=True)
    sh(f"sbx-put -s seeding --repo {root}")
    bugs = []
    for source in chance.choices(sources, k=300):
        module, namesake = source[:-3].replace("/", "."), f"test_{Path(source).name}"
        users = [path for path, text in tests.items() if f" {module} " in text or Path(path).name == namesake]
        if users and (bug := try_to_break(root, source, chance.choice(users), chance)):
            bugs.append(bug | {"package": name})
        if len(bugs) == PACKAGES[name][1]:
            sh("sbx-delete -s seeding")
            return bugs
    sys.exit(f"too few bugs made a test of {name} fail; do its tests run in a sandbox?")


def seeded(seed):
    """Seeding takes minutes, so the bugs are kept in the build directory."""
    kept = CACHE / f"bugs-{seed}.json"
    if not kept.exists():
        chance = random.Random(seed)
        kept.write_text(json.dumps([bug for name in PACKAGES for bug in bugs_in(name, chance)]))
    return json.loads(kept.read_text())
