"""Times our tools beside their peers, in the same run, and prints the ratios.

usage: bench.py [NAME...]

sbx-performance(7) explains the method. The status is 1 if a target is missed.
"""

import os
import shutil
import sys
import tempfile

import batch
import cases
import docs
import files
import forward
import images
import models
import repos
import sandbox
import suites
from measure import missed, sh


def main():
    modules = models, sandbox, files, forward, images, batch, cases, suites, docs, repos
    names = {name: value for module in modules for name, value in vars(module).items()}
    benches = {name[6:]: bench for name, bench in names.items() if name.startswith("bench_")}
    if set(sys.argv[1:]) - set(benches):
        sys.exit(f"the benchmarks are: {' '.join(benches)}")
    scratch = tempfile.mkdtemp(prefix="sbx-bench.")
    os.chdir(scratch)
    # The system's Python and curl, which are also the guest's.
    ours = os.path.dirname(shutil.which("sbx-exec"))
    os.environ.update(SBX_STATE_DIR=f"{scratch}/state", SBX_CACHE_DIR=f"{scratch}/cache")
    os.environ["PATH"] = f"{ours}:/usr/bin:/usr/sbin:{os.environ['PATH']}"
    try:
        for name in sys.argv[1:] or benches:
            benches[name]()
    finally:
        sh("sbx-list | sbx-delete && sbx-cache --prune")
        shutil.rmtree(scratch)
    sys.exit(bool(missed))


main()
