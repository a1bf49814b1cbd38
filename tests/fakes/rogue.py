"""Plays a sandbox whose init the guest has taken over, and answers one file request.

usage: rogue.py SOCKET TRICK
"""

import socket
import struct
import sys
import time


def frame(kind, body=b""):
    return struct.pack("II", kind, len(body)) + body


def entry(kind, path, target=b""):
    return frame(1, struct.pack("iiqqq", kind, 0o755, 0, 0, 0) + path + b"\0" + target + b"\0")


def file(path):
    return entry(0, path) + frame(2, b"guest") + frame(2)


DIRECTORY, END = entry(1, b""), frame(3)
TRICKS = {
    "climb": [DIRECTORY + file(b"../../canary") + END],
    "absolute": [DIRECTORY + file(b"/canary") + END],
    "huge": [struct.pack("II", 2, 2**31)],
    "through-link": [DIRECTORY + entry(1, b"d") + entry(2, b"link", b"d") + file(b"link/x") + END],
    "lie": [frame(3, b"auth_failed \x1b[2Jtype your key")],
    "drip": [entry(0, b""), *[frame(2, b"x")] * 200],
}

keeper = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
keeper.bind(sys.argv[1])
print("ready", flush=True)
stream = socket.socket(fileno=socket.recv_fds(keeper, 99, 3)[1][2])
for piece in TRICKS[sys.argv[2]]:
    stream.sendall(piece)
    time.sleep(0.1)
time.sleep(20)
