"""Puts the current directory on Python's path: after the user's own packages, and before the system's."""

import os
import site
import sys

if not site.ENABLE_USER_SITE:
    sys.exit("this python3 ignores the user's site-packages, as a virtual environment does; use --setup")
os.makedirs(site.getusersitepackages(), exist_ok=True)
with open(os.path.join(site.getusersitepackages(), "sbx-packages.pth"), "w") as file:
    print(os.getcwd(), file=file)
