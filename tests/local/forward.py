"""The clients of forward.bats.

usage: forward.py FUNCTION PID PORT...

PID is that of sbx-forward, and the ports are the host's.
"""

import os
import random
import select
import socket
import struct
import subprocess
import sys
import threading
import time


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def rest(client):
    return client.makefile("rb").read()


def echoes(port):
    with connect(port) as client:
        client.sendall(b"ping")
        client.shutdown(socket.SHUT_WR)
        assert rest(client) == b"pingend"


def greets(*ports):
    for port in ports:
        assert rest(connect(port)) == b"hello"


def is_reset(port):
    try:
        client = connect(port)
        client.sendall(b"x")
        client.recv(1)
    except (ConnectionResetError, BrokenPipeError):
        return
    raise AssertionError("the connection was not reset")


def take_turns(port):
    """Talks as a WebSocket does: short messages in both directions on one connection."""
    client = connect(port)
    for number in range(200):
        message = b"\x81\0\xff\r\n%d" % number
        client.sendall(message)
        assert client.makefile("rb").read(len(message)) == message
    client.send(b"!", socket.MSG_OOB)
    client.sendall(b"after")
    assert client.makefile("rb").read(5) == b"after"


def send_after_the_end(port):
    with connect(port) as client:
        assert rest(client) == b""
        client.sendall(b"still here")


def large_body(port):
    body = random.Random(1).randbytes(1 << 20) * 24
    client = connect(port)
    threading.Thread(target=lambda: (client.sendall(body), client.shutdown(socket.SHUT_WR))).start()
    assert rest(client) == body + b"end"


def many(port, count=100):
    clients = [connect(port) for _ in range(count)]
    for number, client in enumerate(clients):
        client.sendall(b"%5d" % number)
    for number, client in reversed(list(enumerate(clients))):
        assert client.makefile("rb").read(5) == b"%5d" % number


def more_than_fit(port):
    clients = [connect(port) for _ in range(100)]
    for client in clients:
        client.shutdown(socket.SHUT_WR)
    assert [rest(client) for client in clients] == [b"end"] * 100


def thousand(port):
    many(port, 1000)


def open_files():
    return len(os.listdir(f"/proc/{pid}/fd"))


def resident_bytes():
    with open(f"/proc/{pid}/statm") as figures:
        return int(figures.read().split()[1]) * os.sysconf("SC_PAGESIZE")


def floods_and_stalls(flooding, stalling, late, echoing):
    echoes(echoing)
    files, memory = open_files(), resident_bytes()
    unread, unheard = connect(flooding), connect(stalling)
    waiting = [connect(late) for _ in range(2)]
    sent = 0
    while select.select([], [unheard], [], 0.3)[1]:
        sent += unheard.send(bytes(1 << 16))
        assert sent < 1 << 28
    echoes(echoing)
    assert resident_bytes() - memory < 16 << 20
    assert unread.recv(1) == b"\0"
    subprocess.run(["sbx-exec", "-s", "box", "--raw", "touch", "go"], check=True)
    assert [rest(client) for client in waiting] == [b"hello"] * 2
    for client in unread, unheard, *waiting:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.close()
    deadline = time.monotonic() + 30
    while open_files() > files:
        assert time.monotonic() < deadline, "a connection was kept"
        time.sleep(0.02)


def dies(port):
    client = connect(port)
    client.sendall(b"x")
    assert rest(client) == b"last words"
    is_reset(port)


def is_cut_short(port):
    """The server closes with our upload unread, which is a reset. That must not look like an end."""
    client = connect(port)
    assert client.recv(4) == b"half"
    while select.select([], [client], [], 0.2)[1]:
        client.send(bytes(1 << 12))
    subprocess.run(["sbx-exec", "-s", "box", "--raw", "touch", "cut"], check=True)
    try:
        client.recv(1)
    except ConnectionResetError:
        return
    raise AssertionError("the reset was passed on as an end")


def outlives_the_sandbox(port):
    client = connect(port)
    client.sendall(b"x")
    assert client.recv(1) == b"x"
    subprocess.run(["sbx-delete", "-s", "box"], check=True)
    try:
        assert rest(client) == b""
    except ConnectionResetError:
        pass


pid = sys.argv[2]
globals()[sys.argv[1]](*map(int, sys.argv[3:]))
