"""Imports modules, forks, and prints the child's memory as a snapshot. Any text on stderr is a refusal.

usage: start.py [MODULE | ?MODULE | /DIRECTORY]...

It runs in a template sandbox. A module after a question mark may be missing. A directory is compiled.
"""

import sys

if __name__ == "__main__":
    if sys.implementation.name != "cpython" or sys.version_info < (3, 9):
        sys.exit("--warm needs CPython 3.9 or later")
    cold_modules = set(sys.modules)
    here = __file__.rpartition("/")[0]
    # Under -I and -P, Python puts no directory of the program's on its path.
    adds_directory = sys.path[0] == here
    sys.path[:adds_directory] = [here]
    from sbx_warm.tracing import Tracer

    tracer = Tracer()
    from sbx_warm.template import prepare

    del sys.path[0]
    prepare(tracer, cold_modules, adds_directory)
