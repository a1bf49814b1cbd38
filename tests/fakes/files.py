"""Serves a directory on loopback, and prints its port.

usage: files.py DIRECTORY [LOG]

Each request's line and headers are appended to LOG. A path that starts with /private/ needs the
login me:a&b@c.
"""

import sys
from base64 import b64encode
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        login = "Basic " + b64encode(b"me:a&b@c").decode()
        if not self.path.startswith("/private/") or self.headers["Authorization"] == login:
            return super().send_head()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="private"')
        self.end_headers()
        return None

    def log_request(self, *_):
        if len(sys.argv) > 2:
            with open(sys.argv[2], "a") as log:
                print(self.requestline, str(self.headers), sep="\n", file=log)

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=sys.argv[1]))
print(server.server_port, flush=True)
server.serve_forever()
