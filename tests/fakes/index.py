"""A Python package index on loopback, which prints its port.

usage: index.py DIRECTORY

It offers the wheels and source archives in DIRECTORY, and fails while that has a file named "down".
"""

import sys
from pathlib import Path

import webserver

FILES = Path(sys.argv[1])


class Index(webserver.Handler):
    def do_GET(self) -> None:
        _, kind, name, *_ = self.path.split("/")
        if (FILES / "down").exists():
            self.answer(503, b"")
        elif kind == "files":
            self.answer(200, (FILES / name).read_bytes())
        else:
            files = FILES.glob(name.replace("-", "_") + "-*")
            page = "".join(f'<a href="/files/{file.name}">{file.name}</a>' for file in files)
            self.answer(200 if page else 404, page.encode(), {"Content-Type": "text/html"})


server = webserver.Server(Index)
print(server.server_port, flush=True)
server.serve_forever()
