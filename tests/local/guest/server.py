"""A server for the tests of streams. It prints "ready" once it listens.

usage: server.py BEHAVIOUR HOST PORT
       server.py BEHAVIOUR @NAME
"""

import os
import signal
import socket
import struct
import sys
import time
from _thread import stack_size, start_new_thread


def greet(client):
    client.sendall(b"hello")


def echo(client):
    while data := client.recv(1 << 16):
        client.sendall(data)
    client.sendall(b"end")


def listen_after_ending(client):
    client.shutdown(socket.SHUT_WR)
    with open("heard.new", "wb") as file:
        file.write(client.makefile("rb").read())
    os.rename("heard.new", "heard")


def flood(client):
    while True:
        client.sendall(bytes(1 << 16))


def stall(client):
    time.sleep(600)


def reset(client):
    client.recv(1)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def cut_short(client):
    client.sendall(b"half")
    while not os.path.exists("cut"):
        time.sleep(0.02)


def die(client):
    client.recv(1)
    client.sendall(b"last words")
    os.kill(os.getpid(), signal.SIGKILL)


def serve(client):
    with client:
        globals()[behaviour](client)


behaviour, host, *port = sys.argv[1:]
server = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET if port else socket.AF_UNIX)
server.bind((host, int(*port)) if port else host.replace("@", "\0"))
# A "late" server has room for one client, and takes none until the file "go" is there.
server.listen(0 if behaviour == "late" else 2048)
print("ready", flush=True)
if behaviour == "late":
    behaviour = "greet"
    while not os.path.exists("go"):
        time.sleep(0.02)
stack_size(1 << 18)
while True:
    start_new_thread(serve, (server.accept()[0],))
