"""Takes the place of the interpreter's server, and gives each cell the answer that its code spells.

usage: liar.py SOCKET-NAME
"""

import itertools
import os
import random
import socket
import struct
import sys
import time

PNG = b"\x89PNG\r\n\x1a\n"


def frame(kind, body=b""):
    return struct.pack("!cH", kind, len(body)) + body


def end(*fields):
    return frame(b"x", "".join(f"{field}\0" for field in fields).encode())


def image(size):
    return frame(b"i", PNG) + frame(b"i", bytes(size // 200)) * 200 + frame(b"i")


def stall():
    time.sleep(600)


def urgent():
    """Makes the tool's socket look readable, and leaves nothing to read."""
    tool.send(b"!", socket.MSG_OOB)
    stall()


def garbage(seed):
    """Well-formed frames of any kind and any content, of which one byte may be changed."""
    chance = random.Random(seed)
    bodies = b"", PNG, b"\xff\0\x1b", b"wait_status=%d" % chance.randrange(-9, 70000), b"cpu_ms=-1\0timed_out=1"
    kinds = chance.choices(b"oevtiiixr?", k=chance.randrange(12))
    data = bytearray(b"".join(frame(bytes([kind]), chance.choice(bodies)) for kind in kinds) + DONE)
    if chance.random() < 0.5:
        data[chance.randrange(len(data))] = chance.randrange(256)
    return [data]


def read_code(tool):
    stream = tool.makefile("rb")
    bodies = [stream.read(struct.unpack("!cH", stream.read(3))[1]) for _ in range(2)]
    return bodies[0]


DONE = end("wait_status=0")
forever = itertools.repeat
listener = socket.socket(socket.AF_UNIX)
listener.bind("\0" + sys.argv[1])
listener.listen()
if os.fork():
    sys.exit()
while True:
    try:
        with listener.accept()[0] as tool:
            tool.sendall(frame(b"r"))
            for piece in eval(read_code(tool)):
                tool.sendall(piece)
    except OSError:
        pass
