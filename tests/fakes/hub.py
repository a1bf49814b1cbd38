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
from pathlib import Path

import webserver


class Handler(webserver.Handler):
    def do_GET(self):
        with open(sys.argv[2], "a") as log:
            print(self.command, self.path, self.headers["Range"], self.headers["Authorization"], file=log)
        file = Path(sys.argv[1] + self.path)
        if not file.is_file():
            return self.answer(404, b"" if self.command == "HEAD" else b"Not found")
        fault_file = Path(f"{file}.fault")
        fault = json.loads(fault_file.read_text()) if fault_file.exists() else {}
        data, start = file.read_bytes(), 0
        if self.headers["Range"] and fault.get("ranges", True):
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        headers = {"Content-Length": fault.get("size", len(data) - start)}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        if "etag" in fault:
            headers["X-Linked-Etag"] = f'"{fault["etag"]}"'
        body = data[start:][: fault.get("cut", fault.get("hang"))] if self.command == "GET" else b""
        self.answer(206 if start else 200, body, headers)
        if self.command == "GET" and "hang" in fault:
            time.sleep(60)

    do_HEAD = do_GET


server = webserver.Server(Handler)
print(server.server_port, flush=True)
server.serve_forever()
