"""Listens on a Unix socket, and notes each connection in a file. A leading @ makes it abstract.

usage: listen.py ADDRESS LOG
"""

import os
import socket
import sys

os.umask(0)
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1].replace("@", "\0", 1))
server.listen()
print("ready", flush=True)
while server.accept():
    with open(sys.argv[2], "a") as log:
        print("reached", file=log)
