"""Sends one message to a keeper, and prints the reply's version and kind, its text, and its fields.

usage: raw-request.py SOCKET VERSION KIND DETAIL [BODY]
"""

import socket
import struct
import sys

HEADER = struct.Struct("IIqq")
version, kind, detail = map(int, sys.argv[2:5])
keeper = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
keeper.connect(sys.argv[1])
ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
socket.send_fds(keeper, [HEADER.pack(version, kind, 0, detail), "".join(sys.argv[5:]).encode()], [theirs.fileno()])
theirs.close()
reply = ours.recv(1 << 17)
print(*HEADER.unpack_from(reply)[:2])
print(reply[HEADER.size :].decode().replace("\0", "\n"))
