"""The few parts of http.server that the fake model and the fake hub use.

`make test` starts these fakes hundreds of times, and importing http.server would double the cost of each start.
"""

from socketserver import StreamRequestHandler, ThreadingTCPServer


class Headers(dict):
    """Keeps each name as the client spelled it, and finds it in any case."""

    def __missing__(self, name):
        return next((value for key, value in self.items() if key.lower() == name.lower()), None)


class Handler(StreamRequestHandler):
    """Serves one request for each connection, through the subclass's do_METHOD."""

    def handle(self):
        lines = []
        while line := self.rfile.readline().decode("latin-1").rstrip("\r\n"):
            lines.append(line)
        if not lines:
            return
        self.command, self.path, _ = lines[0].split(" ")
        fields = (line.split(":", 1) for line in lines[1:])
        self.headers = Headers((name, value.lstrip(" \t")) for name, value in fields)
        if method := getattr(self, f"do_{self.command}", None):
            method()
        else:
            self.answer(501, b"")

    def answer(self, status, body, headers=None):
        """Sends the response. The headers may claim another Content-Length than the body has."""
        fields = {"Content-Length": len(body), **(headers or {})}
        lines = [f"HTTP/1.0 {status} Status", *(f"{name}: {value}" for name, value in fields.items())]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode("latin-1") + body)


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.server_port = self.server_address[1]
