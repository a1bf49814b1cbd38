"""Serves a directory on loopback, and prints its port.

usage: files.py DIRECTORY [LOG]

Each request's line and headers are appended to LOG.
"""

import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        if len(sys.argv) > 2:
            with open(sys.argv[2], "a") as log:
                print(self.requestline, str(self.headers), sep="\n", file=log)

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=sys.argv[1]))
print(server.server_port, flush=True)
server.serve_forever()
