"""Daytona's control API, in the version that its SDK calls v0. The toolbox is in daytona_toolbox.py."""

import json
import re
import time
import uuid
from http import HTTPStatus

from .daytona_toolbox import Toolbox
from .messages import Refusal, Reply, checked, timestamp
from .service import Service
from .shapes import CIDR, DIGITS, DOMAIN, NATURAL, STRINGS

STOCK = {"daytona-small": (1, 1, 3), "daytona-medium": (2, 4, 8), "daytona-large": (4, 8, 10)}
RESOURCES = ("cpu", "memory", "disk")
CREATE = {
    **dict.fromkeys(["name", "snapshot", "user", "target", "networkAllowList", "domainAllowList"], str),
    **dict.fromkeys(["outboundProxyUrl", "otelEndpointOverride", "linkedSandbox"], str),
    **dict.fromkeys(["public", "networkBlockAll", "kvm", "spot"], bool),
    **dict.fromkeys([*RESOURCES, "queueTimeout"], range(1, 2**31)),
    **dict.fromkeys(["gpu", "ttlMinutes", "autoStopInterval", "autoPauseInterval"], NATURAL),
    "autoArchiveInterval": NATURAL,
    "autoDeleteInterval": int,
    "env": STRINGS,
    "labels": STRINGS,
    "volumes": [dict],
    "secrets": [STRINGS],
    "buildInfo": {"dockerfileContent": re.compile(r"FROM \S+(\n.*)*"), "contextHashes": [str]},
}
LIST = {"cursor": DIGITS, "limit": DIGITS, "id": str, "name": str, "labels": str, "states": (str, [str])}
CHANGING = ("creating", "snapshotting", "destroying")


def allowed_hosts(body):
    ranges, domains = (
        [item.strip() for item in body.get(field, "").split(",") if item]
        for field in ("networkAllowList", "domainAllowList")
    )
    checked(ranges, [CIDR], [], "networkAllowList")
    checked(domains, [DOMAIN], [], "domainAllowList")
    if len(ranges) > 10:
        raise Refusal(400, "Network allow list cannot contain more than 10 networks")
    return [] if body.get("networkBlockAll") else ranges + domains or None


def region_of(body):
    return body.get("target", "us")


class Daytona(Toolbox, Service):
    URL_VARIABLE, URL_PATH = "DAYTONA_API_URL", "/api"
    STATES = "creating", "started", "error"
    SNAPSHOT_STATES = "snapshotting", "active", "error"
    ROUTES = (
        ("POST", "/api/sandbox", "create", "create"),
        ("GET", "/api/sandbox", "list", "list"),
        ("GET", "/api/sandbox/*", "get", "get"),
        ("DELETE", "/api/sandbox/*", "delete", "delete"),
        ("POST", "/api/sandbox/*/ttl/*", "extend", "extend"),
        ("GET", "/api/sandbox/*/toolbox-proxy-url", "other", "proxy_url"),
        ("POST", "/api/sandbox/*/snapshot", "snapshot", "snapshot"),
        ("GET", "/api/snapshots/*", "get_snapshot", "get_snapshot"),
        ("DELETE", "/api/snapshots/*", "delete_snapshot", "delete_snapshot"),
        *Toolbox.ROUTES,
    )

    def new_id(self):
        return str(uuid.uuid4())

    def error(self, request, refusal):
        body = {"statusCode": refusal.status, "message": refusal.message, "path": request.path}
        if refusal.code:
            body |= {"code": refusal.code, "source": "DAYTONA_DAEMON"}
        else:
            body["error"] = HTTPStatus(refusal.status).phrase
        return Reply({**body, "timestamp": timestamp(time.time())}, refusal.status, refusal.headers)

    def limited(self, request, seconds):
        creating = (request.method, request.path) == ("POST", "/api/sandbox")
        header = "Retry-After-sandbox-create" if creating else "Retry-After"
        return Refusal(429, "ThrottlerException: Too Many Requests", headers={header: f"{seconds:g}"})

    def no_credit(self):
        return Refusal(403, "Organization is suspended: Depleted credits")

    def over_quota(self):
        return Refusal(400, "Total CPU limit exceeded. Maximum allowed: 10.")

    def find(self, id):
        for box in self.fleet.visible():
            if id in (box.id, box.name):
                return box
        raise Refusal(404, f"Sandbox with ID or name {id} not found")

    def find_snapshot(self, id):
        for snapshot in list(self.fleet.snapshots.values()):
            if id in (snapshot.id, snapshot.name):
                return snapshot
        raise Refusal(404, f"Snapshot {id} not found")

    def show(self, request, box):
        asked = box.request
        stock = None if "buildInfo" in asked else asked.get("snapshot", "daytona-small")
        shown = {"id": box.id, "name": box.name, "state": box.state, "organizationId": "org-1"}
        shown |= {"snapshot": stock, "toolboxProxyUrl": request.base + "/toolbox", "kvm": False}
        defaults = {"user": "daytona", "target": "us", "env": {}, "labels": {}, "public": False, "gpu": 0}
        defaults |= {"networkBlockAll": False, "networkAllowList": None, "domainAllowList": None}
        defaults |= {"autoStopInterval": 15, "autoDeleteInterval": -1}
        defaults |= zip(RESOURCES, STOCK.get(stock, STOCK["daytona-small"]))
        shown |= {name: asked.get(name, default) for name, default in defaults.items()}
        shown["desiredState"] = "destroyed" if box.ended else "started"
        shown["errorReason"] = "no runner could start the sandbox" if box.state == "error" else None
        shown["createdAt"] = timestamp(box.created)
        shown["autoDestroyAt"] = box.deadline and timestamp(box.deadline)
        return {name: value for name, value in shown.items() if value is not None}

    def source(self, body):
        """The local sandbox to copy, if the request names a snapshot that is not a stock one."""
        if "buildInfo" in body:
            if "snapshot" in body:
                raise Refusal(400, "Cannot specify a snapshot when using a build info entry")
            return None
        if any(name in body for name in (*RESOURCES, "gpu")):
            raise Refusal(400, "Cannot specify Sandbox resources when using a snapshot")
        if (name := body.get("snapshot", "daytona-small")) in STOCK:
            return None
        try:
            snapshot = self.find_snapshot(name)
            if region_of(snapshot.source.request) != region_of(body):
                raise Refusal(400, f"Snapshot {name} is not available in region {region_of(body)}")
            return self.origin(snapshot)
        except Refusal as refusal:
            raise Refusal(400, refusal.message) from None

    def create(self, request):
        body, id, minute = request.json(CREATE), self.new_id(), self.options.minute
        name = body.get("name") or id
        if request.fault == "ignore-network":
            del body["networkBlockAll"]
        recipe = {"hosts": allowed_hosts(body), "env": body.get("env"), "origin": self.source(body)}
        with self.fleet.lock:
            if any(box.name == name for box in self.fleet.live()):
                raise Refusal(409, f"Sandbox with name {name} already exists")
            box = self.launch(request, id, name, body.get("ttlMinutes", 0) * minute, **recipe)
        box.idle_limit = body.get("autoStopInterval", 15) * minute
        box.kept_as = None if body.get("autoDeleteInterval") == 0 else "stopped"
        return self.show(request, box)

    def get(self, request, id):
        request.parameters({"verbose": {"true", "false"}})
        return self.show(request, self.find(id))

    def list(self, request):
        query = request.parameters(LIST)
        if not 1 <= int(query.get("limit", 100)) <= 200:
            raise Refusal(400, "limit must be between 1 and 200")
        try:
            labels = checked(json.loads(query.get("labels", "{}")), STRINGS, [], "labels")
        except ValueError:
            raise Refusal(400, "labels must be a JSON object") from None
        boxes = [
            box
            for box in self.fleet.visible()
            if labels.items() <= box.request.get("labels", {}).items()
            and box.id.startswith(query.get("id", ""))
            and box.name.startswith(query.get("name", ""))
            and box.state in query.get("states", box.state)
        ]
        boxes, cursor = self.page(boxes, query.get("cursor"), query.get("limit"))
        items = [self.show(request, box) for box in boxes]
        for item in items:
            del item["env"], item["kvm"]
        return {"items": items, "nextCursor": cursor}

    def extend(self, request, id, minutes):
        box = self.find(id)
        box.live_for(int(checked(minutes, DIGITS, [], "ttlMinutes")) * self.options.minute)
        return self.show(request, box)

    def settled(self, id):
        box = self.find(id)
        if box.state in CHANGING:
            raise Refusal(409, "Sandbox state change in progress")
        return box

    def delete(self, request, id):
        box = self.settled(id)
        box.enter("destroying")
        self.fleet.end(box, linger=True)
        return self.show(request, box)

    def proxy_url(self, request, id):
        return {"url": self.show(request, self.find(id))["toolboxProxyUrl"]}

    def snapshot(self, request, id):
        name = request.json({"name": str, "includeMemory": bool}, "name")["name"]
        box = self.settled(id)
        if any(snapshot.name == name for snapshot in list(self.fleet.snapshots.values())):
            raise Refusal(409, f'Snapshot with name "{name}" already exists')
        self.capture(request, box, name)
        box.enter("snapshotting", "started")
        return self.show(request, box)

    def get_snapshot(self, _, id):
        snapshot = self.find_snapshot(id)
        if snapshot.source.state == "snapshotting":
            raise Refusal(404, f"Snapshot {id} not found")
        made = timestamp(snapshot.created)
        shown = {"id": snapshot.id, "name": snapshot.name, "state": snapshot.state, "general": False}
        shown["regionIds"] = [region_of(snapshot.source.request)]
        shown |= {"sourceSandboxId": snapshot.source.id, "createdAt": made, "updatedAt": made}
        shown |= {"cpu": 1, "gpu": 0, "mem": 1, "disk": 3, "size": None, "entrypoint": [], "lastUsedAt": None}
        return {**shown, "errorReason": "it could not be saved" if snapshot.state == "error" else None}

    def delete_snapshot(self, _, id):
        # Unlike get, this takes no name.
        self.fleet.forget(Service.find_snapshot(self, id))
        return Reply(b"")
