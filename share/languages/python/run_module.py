# Runs a file as `python3 -m` would, while the modules in and above its directory still import.
import os
import runpy
import sys

parts = os.path.splitext(os.path.relpath(sys.argv.pop(1)))[0].split("/")
sys.path[1:1] = [os.path.abspath("/".join(parts[:n])) for n in range(1, len(parts))]
if len(parts) > 2 and parts[0] == "src" and not os.path.exists("src/__init__.py"):
    del parts[0]
runpy.run_module(".".join(parts), run_name="__main__", alter_sys=True)
