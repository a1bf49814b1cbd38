"""Serves a directory on loopback as Hugging Face serves a repository's files, and prints its port.

usage: hub.py DIRECTORY LOG

Each request is appended to LOG as its method, path, Range and Authorization.
A JSON object in FILE.fault changes how FILE is served:
  size, etag   what HEAD claims as Content-Length and X-Linked-Etag
  cut          the connection breaks after this many bytes
  hang         nothing follows this many bytes
  ranges       if false, Range is ignored
"""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        with open(sys.argv[2], "a") as log:
            print(self.command, self.path, self.headers["Range"], self.headers["Authorization"], file=log)
        file = Path(sys.argv[1] + self.path)
        if not file.is_file():
            return self.send_error(404)
        fault_file = Path(f"{file}.fault")
        fault = json.loads(fault_file.read_text()) if fault_file.exists() else {}
        data, start = file.read_bytes(), 0
        if self.headers["Range"] and fault.get("ranges", True):
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        if "etag" in fault:
            self.send_header("X-Linked-Etag", f'"{fault["etag"]}"')
        self.send_header("Content-Length", fault.get("size", len(data) - start))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data[start:][: fault.get("cut", fault.get("hang"))])
            time.sleep(60 if "hang" in fault else 0)

    do_HEAD = do_GET


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
