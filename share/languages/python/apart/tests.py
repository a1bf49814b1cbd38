"""The tests' side. It runs the suite, whose imports of the program lead to the other side.

usage: tests.py --program FILE [--script] [--timeout S --allowance S] SUITE
"""

import os
import sys

if __name__ == "__main__":
    sys.path[0] = os.path.dirname(sys.path[0])
    sys.dont_write_bytecode = True
    from apart.session import main

    main(sys.argv[1:])
