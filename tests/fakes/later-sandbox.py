"""Plays a local sandbox of a later release, with a higher version and unknown fields in each reply.

usage: later-sandbox.py SOCKET
"""

import os
import socket
import struct
import sys

HEADER = struct.Struct("IIqq")
DELETE, EXEC, STATE, ENDED = 3, 4, 9, 10
NOTE = b'{"labels": {}, "guards": {"net": "none"}}'

keeper = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
keeper.bind(sys.argv[1])
print("ready", flush=True)
while True:
    request, fds, _, _ = socket.recv_fds(keeper, 99, 7)
    kind = HEADER.unpack(request)[1]
    if kind == DELETE:
        os.unlink(sys.argv[1])
    if kind == EXEC:
        os.write(fds[3], b"later\n")
    if kind <= DELETE:
        os.write(fds[0], HEADER.pack(2, STATE, 4 * 10**12, 0) + NOTE + b"\0load=3\0feature=exec\0feature=new\0")
    else:
        os.write(fds[0], HEADER.pack(2, ENDED, 7 << 8, 0) + b"\0weight=12\0colour=a=b\0")
    for fd in fds:
        os.close(fd)
