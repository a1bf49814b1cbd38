"""The program's side. It imports the program when asked, and does whatever the suite asks of it.

usage: program.py FILE
"""

import os
import sys

if __name__ == "__main__":
    sys.path[0] = os.path.dirname(sys.path[0])
    sys.dont_write_bytecode = True
    from apart.serving import serve

    serve(sys.argv[1])
