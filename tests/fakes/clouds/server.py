"""HTTP/1.1 on loopback: reads a request, logs it, and has the provider or a fault answer it."""

import contextlib
import itertools
import json
import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from . import control
from .faults import Faults, suffer
from .messages import Refusal, Request

LONGEST_LOGGED = 8000


def clipped(value):
    match value:
        case str():
            return value[:LONGEST_LOGGED]
        case list():
            return [clipped(item) for item in value]
        case dict():
            return {name: clipped(item) for name, item in value.items()}
    return value


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.number = next(self.server.connections)

    def serve(self):
        server, service = self.server, self.server.service
        request = Request(self.command, self.path, self.headers, self.read_body(), server.base)
        if request.path.startswith("/_fake/"):
            return self.answer(control.answer(request, service, server.faults))
        op, carry_out = service.route(request)
        server.record(op, request, self.number)
        if not service.admits(request):
            self.answer(service.error(request, Refusal(401, "Invalid API key")))
        elif op == "model" or not (fault := server.faults.draw(op)):
            self.answer(carry_out())
        elif reply := suffer(fault, service, request, carry_out, self.hang_up):
            self.answer(reply)
        else:
            self.hang_up()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.read_exactly(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().strip() or b"-1", 16):
            chunks.append(self.read_exactly(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def read_exactly(self, size):
        if len(data := self.rfile.read(size)) != size:
            raise ConnectionResetError  # half a request is never carried out
        return data

    def answer(self, reply):
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def hang_up(self):
        self.close_connection = True
        with contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def log_message(self, *_):
        pass


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, service, options):
        super().__init__(("127.0.0.1", 0), Handler)
        self.service, self.faults, self.log = service, Faults(), options.log
        self.connections = itertools.count(1)
        self.lock = threading.Lock()
        self.base = f"{'https' if options.tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        if options.tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*options.tls)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def record(self, op, request, connection):
        entry = {"op": "other" if op == "model" else op, "method": request.method, "path": request.path}
        entry |= {"query": request.query, "headers": request.headers, "body": clipped(request.body)}
        # Opened each time, so that a test may empty or remove it.
        with self.lock, open(self.log, "a") as log:
            log.write(json.dumps({**entry, "connection": connection}) + "\n")

    def handle_error(self, request, client_address):
        """A client that goes away, or distrusts the certificate, is no news."""
        if not isinstance(sys.exception(), ConnectionError | ssl.SSLError):
            super().handle_error(request, client_address)
