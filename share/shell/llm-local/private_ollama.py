"""Runs an Ollama server that belongs to this process alone.

Ollama has no key, and whoever reaches its port can have it download, upload and delete models.  So it
gets a home and a store of its own, and this process first moves into an empty network namespace.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import hashlib
import http.client
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
MODEL = "local"
INHERITED = re.compile(r"PATH|LD_LIBRARY_PATH|\w+_VISIBLE_DEVICES|HSA_\w+")


class OllamaError(Exception):
    pass


def unshare(flags: int) -> None:
    uid, gid = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(flags) != 0:
        raise OSError(ctypes.get_errno(), "unshare")
    if flags & CLONE_NEWUSER:
        for name, text in ("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1"):
            Path("/proc/self", name).write_text(text)
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def leave_network() -> bool:
    """Returns whether the system allowed it.  Sockets that are already open stay where they were."""
    for flags in CLONE_NEWNET, CLONE_NEWUSER | CLONE_NEWNET:
        # A child tries first, because AppArmor refuses only after the step that cannot be undone.
        child = os.fork()
        if child == 0:
            with contextlib.suppress(OSError):
                unshare(flags)
                os._exit(0)
            os._exit(1)
        if os.waitpid(child, 0)[1] == 0:
            unshare(flags)
            return True
    return False


class Ollama:
    def __init__(self, home: Path, port: int) -> None:
        self.home, self.port = home, port

    def post(self, path: str, body: dict[str, Any]) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        headers = {"Content-Type": "application/json", "Connection": "close"}
        connection.request("POST", path, json.dumps({**body, "model": MODEL}), headers)
        return connection.getresponse()

    def stream(self, path: str, **body: Any) -> Iterator[dict[str, Any]]:
        with self.post(path, body) as response:
            for line in response:
                event = json.loads(line)
                if "error" in event:
                    raise OllamaError(event["error"])
                yield event

    def call(self, path: str, **body: Any) -> dict[str, Any]:
        return list(self.stream(path, stream=False, **body))[-1]

    def blob(self, digest: str) -> Path:
        return self.home / "models/blobs" / digest.replace(":", "-")

    def add_blob(self, path: Path) -> str:
        """Links a file into the store, which saves a copy, and returns its digest."""
        sha256 = hashlib.sha256()
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                sha256.update(block)
        digest = "sha256:" + sha256.hexdigest()
        with contextlib.suppress(FileExistsError):
            self.blob(digest).symlink_to(path.resolve())
        return digest

    def weights(self) -> Path:
        """Returns the GGUF file of the model that was created last."""
        manifest = json.loads(next(self.home.glob(f"models/manifests/*/*/{MODEL}/latest")).read_text())
        return next(self.blob(x["digest"]) for x in manifest["layers"] if x["mediaType"].endswith(".model"))


def await_port(server: subprocess.Popen[bytes], log: Path) -> int:
    while not (found := re.search(rb"Listening on 127\.0\.0\.1:(\d+)", log.read_bytes())):
        if server.poll() is not None:
            raise OllamaError(f"Ollama ended at once: {log.read_text(errors='replace')[-500:].strip()}")
        time.sleep(0.02)
    return int(found[1])


def stop_once(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(128 + signal.SIGTERM)


@contextlib.contextmanager
def private_ollama(program: str, home: Path, **settings: str) -> Iterator[Ollama]:
    """At the end, and on SIGTERM, kills the server and its runners and removes the directory `home`."""
    environment = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}
    environment.update(
        settings,
        HOME=str(home),
        TMPDIR=str(home),
        OLLAMA_MODELS=str(home / "models"),
        OLLAMA_HOST="127.0.0.1:0",
        OLLAMA_NO_CLOUD="1",
        # Nothing can listen on port 0, so Ollama reaches no registry even without a namespace.
        HTTP_PROXY="http://127.0.0.1:0",
        HTTPS_PROXY="http://127.0.0.1:0",
    )
    signal.signal(signal.SIGTERM, stop_once)
    with contextlib.ExitStack() as undo:
        undo.callback(shutil.rmtree, home, ignore_errors=True)
        (home / "models/blobs").mkdir(parents=True)
        log = undo.enter_context((home / "log").open("wb"))
        command = ["setpriv", "--pdeathsig", "TERM", program, "serve"]
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        undo.callback(kill_group, server)
        yield Ollama(home, await_port(server, home / "log"))


def kill_group(server: subprocess.Popen[bytes]) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()
