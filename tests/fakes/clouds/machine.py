"""Local sandboxes, each standing for one of a vendor's machines, and the line to the agent in it."""

import contextlib
import itertools
import os
import posixpath
import queue
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from . import agent

HOME = "/home/user"
AGENT = Path(agent.__file__).read_text()
BACKSTOP = "2h"  # ends the sandboxes of a fake that was killed outright


class Unreachable(Exception):
    """The agent is dead, or its sandbox has ended."""


class GuestError(Exception):
    def __init__(self, errno, message):
        super().__init__(message)
        self.errno = errno


class Host:
    """The sbx- tools, with a state directory of their own so that a test's sbx-list sees none of this."""

    def __init__(self):
        self.directory = tempfile.mkdtemp(prefix="cloud.")
        self.env = {**os.environ, "SBX_STATE_DIR": self.directory + "/state"}
        self.numbers = itertools.count()
        self.names = set()
        self.lock = threading.Lock()

    def start(self, tool, name, *args, **streams):
        # In a session of its own, a Ctrl-C meant for the client misses it.
        argv = [tool, "-b", "local", "-s", name, *args]
        return subprocess.Popen(argv, env=self.env, start_new_session=True, **streams)

    def quietly(self, tool, name, *args):
        return self.start(tool, name, *args, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)

    def create(self, *args):
        with self.lock:
            name = f"m{next(self.numbers)}"
            if self.quietly("sbx-create", name, "--ttl", BACKSTOP, *args).wait():
                raise Unreachable
            self.names.add(name)
        return name

    def delete(self, name):
        with self.lock:
            self.quietly("sbx-delete", name).wait()
            self.names.discard(name)

    def close(self):
        self.lock.acquire()  # for good, so that nothing starts after this
        for deletion in [self.quietly("sbx-delete", name) for name in self.names]:
            deletion.wait()
        shutil.rmtree(self.directory, ignore_errors=True)


def network_flags(hosts):
    """None is an open network. The local proxy knows no ranges, so only single addresses get through."""
    if hosts is None:
        return ["--net", "open"]
    singles = [host.removesuffix("/32") for host in hosts]
    return [word for host in singles if "/" not in host for word in ("--allow", host)] or ["--net", "none"]


class Machine:
    def __init__(self, host, hosts, env, cwd, origin):
        self.host, self.env, self.cwd = host, env, cwd
        self.name = host.create(*network_flags(hosts), *(["--from", origin] if origin else []))
        command = ["--raw", "--stdin", "-", "--timeout", BACKSTOP, "--", "python3", "-IS", "-c", AGENT]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.agent = host.start("sbx-exec", self.name, *command, **pipes)
        self.numbers = itertools.count()
        self.waiting = {}
        self.alive = True
        self.lock = threading.Lock()
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        with contextlib.suppress(OSError), self.agent:
            for head, blobs in agent.receive(self.agent.stdout):
                if box := self.waiting.pop(head["number"], None):
                    box.put((head, blobs))
            with self.lock:
                self.alive = False
        for box in self.waiting.values():
            box.put(None)

    def call(self, job, data=b"", **fields):
        number, box = next(self.numbers), queue.SimpleQueue()
        with self.lock, contextlib.suppress(BrokenPipeError):
            if not self.alive:
                raise Unreachable
            self.waiting[number] = box
            agent.send(self.agent.stdin, {"number": number, "job": job, **fields}, [data])
        if not (reply := box.get()):
            raise Unreachable
        head, blobs = reply
        if "errno" in head:
            raise GuestError(head["errno"], head["message"])
        return head, blobs

    def run(self, argv, cwd, env, timeout, *, script=b"", merge=True, kill=False):
        """Gives the status (minus the signal; None after the timeout) and then each stream."""
        fields = {"cwd": self.resolve(cwd or "."), "env": self.env | (env or {}), "timeout": timeout}
        head, streams = self.call("run", script, argv=argv, merge=merge, kill=kill, **fields)
        return head["status"], *streams

    def write(self, path, data, *, parents):
        self.call("write", data, path=self.resolve(path), parents=parents)

    def read(self, path):
        return self.call("read", path=self.resolve(path))[1][0]

    def resolve(self, path):
        return posixpath.join(self.cwd, path)

    def copy(self):
        """The name of an idle local sandbox that holds this one's files."""
        return self.host.create("--from", self.name)

    def delete(self):
        self.host.delete(self.name)
