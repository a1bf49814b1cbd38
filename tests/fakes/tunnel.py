"""A company's proxy: tunnels every CONNECT to one loopback port, logs its target, and prints its own port.

usage: tunnel.py PORT LOG
"""

import select
import socket
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        with open(sys.argv[2], "a") as log:
            print(self.path, file=log)
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        far = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
        other = {far: self.connection, self.connection: far}
        while data := (source := select.select(other, [], [])[0][0]).recv(65536):
            other[source].sendall(data)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
