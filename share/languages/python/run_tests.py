"""Runs a suite and its program in one process, and exits 0 only if the suite's own report says it passed.

usage: run_tests.py [--program FILE] [--script] SUITE
       run_tests.py SUITE MODULE

An exit status proves nothing, since the program can call os._exit(0). So the suite runs in a child, which
reports each test to us. With MODULE, it is the suite that is on trial: with a stand-in for that module, it
must load and must fail. sbx-suites(7) has the rest.
"""

import sys

if __name__ == "__main__":
    sys.dont_write_bytecode = True
    from sbx_runner.base import Options, finish
    from sbx_runner.together import main

    del sys.path[0]
    finish(*main(Options(sys.argv[1:])))
