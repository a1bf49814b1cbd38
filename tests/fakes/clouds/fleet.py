"""An account's sandboxes and snapshots, and their lifetimes."""

import threading
import time

from .machine import HOME, Host, Machine, Unreachable

CHANGE = 0.04  # seconds in a passing state: enough to catch a client that does not wait


class Staged:
    """A state, in the provider's words, which may be on its way to another."""

    def enter(self, state, then=None):
        self.stages = state, then or state, time.monotonic() + CHANGE

    @property
    def state(self):
        first, second, change = self.stages
        return first if time.monotonic() < change else second


class Sandbox(Staged):
    def __init__(self, host, id, name, request, *, hosts=(), env=None, cwd=HOME, origin=None):
        self.id, self.name, self.request = id, name, request
        self.recipe = host, hosts, env or {}, cwd, origin
        self.created = self.used = time.time()
        self.deadline = None
        self.idle_limit = None
        self.kept_as = None  # the state that it is left in when it stops, if it is not deleted
        self.halted = False
        self.ended = None
        self.started = None
        self.lock = threading.Lock()

    def live_for(self, seconds):
        self.deadline = time.time() + seconds if seconds else None

    def machine(self):
        with self.lock:
            if self.halted:
                raise Unreachable
            self.started = self.started or Machine(*self.recipe)
            self.used = time.time()
            return self.started

    def halt(self):
        with self.lock:
            if self.started and not self.halted:
                self.started.delete()
            self.halted = True


class Snapshot(Staged):
    def __init__(self, id, name, source):
        self.id, self.name, self.source = id, name, source
        self.created = time.time()
        self.copy = source.machine().copy()


class Fleet:
    def __init__(self):
        self.host = Host()
        self.sandboxes = {}
        self.snapshots = {}
        self.created = 0
        self.lock = threading.RLock()

    def visible(self):
        """The live sandboxes, and those that are still being destroyed."""
        return list(self.sandboxes.values())

    def live(self):
        return [box for box in self.visible() if not box.ended]

    def end(self, box, *, linger=False):
        box.ended = time.monotonic()
        if not linger:
            self.sandboxes.pop(box.id, None)
        box.halt()

    def stop(self, box):
        if not box.kept_as:
            return self.end(box)
        box.enter(box.kept_as)
        box.idle_limit = None
        box.halt()

    def forget(self, snapshot):
        if self.snapshots.pop(snapshot.id, None):
            self.host.delete(snapshot.copy)

    def reap(self):
        now = time.time()
        for box in self.visible():
            if box.ended:
                if time.monotonic() > box.ended + CHANGE:
                    self.sandboxes.pop(box.id, None)
            elif box.deadline and now >= box.deadline:
                box.deadline = None
                # Daytona destroys even a sandbox that an idle stop would keep; Lightning only stops it.
                self.stop(box) if box.kept_as == "paused" else self.end(box)
            elif box.idle_limit and now >= box.used + box.idle_limit:
                self.stop(box)

    def close(self):
        self.host.close()
