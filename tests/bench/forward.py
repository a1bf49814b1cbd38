"""A download through sbx-forward, beside the same download over plain loopback."""

import subprocess
from pathlib import Path

from measure import medians, ratio, sh

SIZE = 1 << 30
SERVER = f"""
import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
piece = bytes(1 << 20)
while True:
    with server.accept()[0] as client:
        for _ in range({SIZE} // len(piece)):
            client.sendall(piece)
"""
CLIENT = f"""
import socket, sys
server = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
room, total = bytearray(1 << 20), 0
while got := server.recv_into(room):
    total += got
sys.exit(total != {SIZE})
"""


def bench_forward():
    started = []

    def first_line(*command):
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1].stdout.readline().strip()

    Path("download.py").write_text(CLIENT)
    sh("sbx-create -s ports")
    try:
        plain = first_line("python3", "-c", SERVER)
        inside = first_line("sbx-exec", "-s", "ports", "--raw", "--timeout", "1h", "python3", "-c", SERVER)
        address = first_line("sbx-forward", "-s", "ports", "--jq", ".sandbox.ports[0].address", f"0:{inside}")
        downloads = (f"python3 -I -S download.py {port}" for port in (address.split(":")[1], plain))
        ratio("1 GiB through sbx-forward / plain loopback", *medians(*downloads, runs=1, warmup=0), 2.0)
    finally:
        for process in started:
            process.terminate()
            process.wait()
        sh("sbx-delete -s ports")
