"""Starts the interpreter of sbx-eval in the background, and exits once it listens.

usage: interpreter.py SOCKET-NAME STATE-MARK GRACE-MS
"""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 8):  # noqa: UP036
        sys.exit("this is Python " + sys.version.split()[0])
    here = __file__.rpartition("/")[0]
    # Under PYTHONSAFEPATH, Python puts no directory of the program's on its path.
    adds_directory = sys.path[0] == here
    sys.path[:adds_directory] = [here]
    from sbx_eval.server import start

    # Only now may the user's files hide modules, since ours have been imported.
    sys.path[:1] = [""] * adds_directory
    name, mark, grace_ms = sys.argv[1:]
    sys.argv = [""]
    try:
        start(name, mark, int(grace_ms) / 1000)
    except BlockingIOError:
        sys.exit("the interpreter takes two processes, and --procs leaves no room for them")
