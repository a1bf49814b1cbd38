"""What the providers share: routing, the key, and the making of sandboxes and snapshots.

The fake of the provider NAME is a subclass of Service, called Name, in clouds/NAME.py.  It defines:

URL_VARIABLE     the variable that holds the service's address; URL_PATH is appended to the fake's origin
ROUTES           (method, path, op, handler's name) for each request.  A * in a path is an argument of the
                 handler, and control.py lists the ops
STATES           its words for a sandbox that is starting (or None), ready and failed
SNAPSHOT_STATES  the same for a snapshot
new_id           makes a sandbox's id
error            turns a Refusal into a Reply
limited, no_credit, over_quota
                 each return the Refusal that the service sends in that case
"""

import re
import time
import uuid
from functools import partial
from urllib.parse import unquote

from .fleet import Sandbox, Snapshot
from .machine import Unreachable
from .messages import Refusal, Reply

BAD_GATEWAY = b"<html><body><h1>502 Bad Gateway</h1></body></html>\n"


class Service:
    KEY_HEADER, KEY_PREFIX = "authorization", "Bearer "
    URL_PATH = ""

    def __init__(self, fleet, options):
        self.fleet, self.options = fleet, options
        self.routes = [
            (method, re.compile(path.replace("*", "([^/]+)")), op, getattr(self, name))
            for method, path, op, name in self.ROUTES
        ]

    def route(self, request):
        """Gives the op, and a function that carries the request out."""
        for method, pattern, op, handler in self.routes:
            if method == request.method and (found := pattern.fullmatch(request.path)):
                return op, partial(self.attempt, request, handler, *map(unquote, found.groups()))
        return "other", lambda: self.error(request, Refusal(404, f"Cannot {request.method} {request.path}"))

    def attempt(self, request, handler, *args):
        try:
            reply = handler(request, *args)
        except Refusal as refusal:
            return self.error(request, refusal)
        except Unreachable:
            return Reply(BAD_GATEWAY, 502, kind="text/html")
        return reply if isinstance(reply, Reply) else Reply(reply)

    def admits(self, request):
        return request.headers.get(self.KEY_HEADER) == self.KEY_PREFIX + self.options.key

    def find(self, id):
        if box := self.fleet.sandboxes.get(id):
            return box
        raise Refusal(404, "sandbox not found")

    def find_snapshot(self, id):
        if snapshot := self.fleet.snapshots.get(id):
            return snapshot
        raise Refusal(404, "snapshot not found")

    def origin(self, snapshot):
        if snapshot.state != self.SNAPSHOT_STATES[1]:
            raise Refusal(400, f"snapshot {snapshot.id} is {snapshot.state}")
        return snapshot.copy

    def launch(self, request, id, name, seconds, **recipe):
        box = Sandbox(self.fleet.host, id, name, request.body, **recipe)
        box.deadline = box.created + seconds if seconds else None
        coming, ready, failed = self.STATES
        if request.fault == "fail-start":
            box.halt()
            box.enter(coming or failed, failed)
        else:
            box.machine()
            box.enter(coming or ready, ready)
        with self.fleet.lock:
            self.fleet.sandboxes[id] = box
            self.fleet.created += 1
        return box

    def add_stranger(self):
        """Someone else's sandbox, which never expires. Its machine starts when it is first used."""
        id = self.new_id()
        box = Sandbox(self.fleet.host, id, id, {})
        box.enter(self.STATES[1])
        self.fleet.sandboxes[id] = box
        return id

    def capture(self, request, box, name):
        snapshot = Snapshot(str(uuid.uuid4()), name, box)
        coming, ready, failed = self.SNAPSHOT_STATES
        snapshot.enter(coming, failed if request.fault == "fail-start" else ready)
        self.fleet.snapshots[snapshot.id] = snapshot
        return snapshot

    def listed(self, boxes):
        return [box for box in boxes if box.created <= time.time() - self.options.list_lag]

    def page(self, boxes, after, limit):
        """Gives a page, and the token for the next. A token is a time, so deletions shift nothing."""
        rest = sorted((box for box in self.listed(boxes) if birth(box) > int(after or 0)), key=birth)
        size = min(int(limit or 0) or self.options.page, self.options.page)
        return rest[:size], str(birth(rest[size - 1])) if len(rest) > size else None


def birth(box):
    return int(box.created * 1e9)
