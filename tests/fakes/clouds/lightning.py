"""Lightning's sandboxes, which are gRPC behind a JSON gateway, and its model gateway."""

import errno
import http.client
import secrets
from urllib.parse import urlsplit

from .machine import GuestError, Unreachable
from .messages import Refusal, Reply, timestamp
from .service import Service
from .shapes import CIDR, DIGITS, DOMAIN, STRINGS

BASE = "/v1/core/sandboxes"
MESSAGE_LIMIT = 4 << 20
GRPC_CODES = {400: 3, 401: 16, 403: 7, 404: 5, 409: 6, 429: 8, 500: 13}
DISKS = {"cpu-1": "5", "cpu-2": "10", "cpu-4": "40", "cpu-8": "60", "cpu-16": "80"}
OWNER = {"organizationId": "org-1", "projectId": "project-1"}
ORG = {"organizationId": {OWNER["organizationId"]}}
PROJECT = {**ORG, "projectId": {OWNER["projectId"]}}
POLICY = {
    "mode": {"allow-all", "deny-all", "custom", "default-allow", "default-deny"},
    "allowedCidrs": [CIDR],
    "deniedCidrs": [CIDR],
    "allowedDomains": [DOMAIN],
}
CREATE = {
    **PROJECT,
    **dict.fromkeys(["name", "image", "imageSecretRef", "snapshotId", "cloudspaceId", "clusterId"], str),
    **dict.fromkeys(["persistent", "spot", "memorySnapshotCompatible", "requireMemoryRestore"], bool),
    **dict.fromkeys(["timeout", "idleTimeout", "storageGb"], DIGITS),
    "instanceType": set(DISKS),
    "runtime": {name + suffix for name in ("python313", "node22", "node24") for suffix in ("", "-docker")},
    "ports": [DIGITS],
    "networkPolicy": POLICY,
}
RUN = {**ORG, "command": str, "args": [str], "cwd": str, "env": STRINGS, "detached": bool, "sudo": bool}
SNAPSHOT = {**PROJECT, "excludes": [str], "expiration": DIGITS, "includeMemory": bool}


def message(**fields):
    """Protobuf's JSON leaves out every zero."""
    return {name: value for name, value in fields.items() if value and (name, value) != ("timeout", "0")}


def within_limit(*texts):
    if (size := sum(len(text.encode(errors="replace")) + 8 for text in texts)) > MESSAGE_LIMIT:
        raise Refusal(429, f"grpc: received message larger than max ({size} vs. {MESSAGE_LIMIT})")


def allowed_hosts(policy):
    match policy.get("mode", "allow-all"):
        case "deny-all":
            return []
        case "default-deny":
            return policy.get("allowedCidrs", [])
        case "custom":
            return policy.get("allowedCidrs", []) + policy.get("allowedDomains", [])
    return None


class Lightning(Service):
    URL_VARIABLE = "LIGHTNING_CLOUD_URL"
    STATES = "pending", "running", "error"
    SNAPSHOT_STATES = "saving", "ready", "failed"
    ROUTES = (
        ("POST", BASE, "create", "create"),
        ("GET", BASE, "list", "list"),
        ("GET", BASE + "/snapshots/*", "get_snapshot", "get_snapshot"),
        ("DELETE", BASE + "/snapshots/*", "delete_snapshot", "delete_snapshot"),
        ("GET", BASE + "/*", "get", "get"),
        ("DELETE", BASE + "/*", "delete", "delete"),
        ("POST", BASE + "/*/extend-timeout", "extend", "extend"),
        ("POST", BASE + "/*/snapshot", "snapshot", "snapshot"),
        ("POST", BASE + "/*/commands", "run", "run"),
        ("POST", BASE + "/*/files", "write", "write"),
        ("GET", BASE + "/*/files", "read", "read"),
        ("POST", "/api/v1/.+", "model", "gateway"),
        ("GET", "/api/v1/.+", "model", "gateway"),
    )

    def new_id(self):
        return "sb-" + secrets.token_hex(8)

    def error(self, _, refusal):
        body = {"code": refusal.code or GRPC_CODES[refusal.status], "message": refusal.message, "details": []}
        return Reply(body, refusal.status, refusal.headers)

    def limited(self, _, seconds):
        return Refusal(429, "too many requests", headers={"Retry-After": f"{seconds:g}"})

    def no_credit(self):
        return Refusal(400, "insufficient balance to start the sandbox; add credits", 9)

    def over_quota(self):
        return Refusal(429, "sandbox quota exceeded for this organization")

    def show(self, box):
        size = box.request.get("instanceType", "cpu-1")
        fields = {"instanceType": size, "storageGb": DISKS[size], "persistent": True, **box.request, **OWNER}
        # There is no field for the deadline: an extension shows only in the timeout.
        fields["timeout"] = str(round((box.deadline - box.created) * 1000)) if box.deadline else "0"
        if self.options.fixed_timeout:  # the SDK calls the timeout "fixed once the sandbox exists"
            fields["timeout"] = box.request.get("timeout", "0")
        fields |= {"name": box.name, "createdAt": timestamp(box.created), "updatedAt": timestamp(box.used)}
        return message(id=box.id, status=box.state, **fields)

    def running(self, id):
        box = self.find(id)
        if box.state != "running":
            raise Refusal(400, f"sandbox is not running (status: {box.state})", 9)
        return box

    def create(self, request):
        body = request.json(CREATE, "name")
        if body.get("runtime") and body.get("image"):
            raise Refusal(400, "runtime and image are mutually exclusive")
        origin = self.origin(self.find_snapshot(body["snapshotId"])) if body.get("snapshotId") else None
        recipe = {"hosts": allowed_hosts(body.get("networkPolicy", {})), "cwd": "/", "origin": origin}
        box = self.launch(request, self.new_id(), body["name"], int(body.get("timeout", 0)) / 1000, **recipe)
        box.idle_limit = int(body.get("idleTimeout", 0)) / 1000
        box.kept_as = "paused" if body.get("persistent", True) else None
        return self.show(box)

    def get(self, request, id):
        request.parameters(PROJECT)
        return self.show(self.find(id))

    def list(self, request):
        query = request.parameters({**PROJECT, "pageToken": DIGITS, "limit": DIGITS})
        boxes = self.fleet.live()
        page, token = self.page(boxes, query.get("pageToken"), query.get("limit"))
        total = boxes and str(len(boxes))
        return message(sandboxes=[self.show(box) for box in page], nextPageToken=token, totalSize=total)

    def extend(self, request, id):
        milliseconds = int(request.json({**ORG, "timeout": DIGITS}, "timeout")["timeout"])
        if milliseconds < 1000:
            raise Refusal(400, "timeout must be at least 1000ms")
        box = self.running(id)
        if not box.deadline:
            raise Refusal(400, "sandbox has no timeout to extend", 9)
        box.deadline += milliseconds / 1000
        return {}

    def delete(self, request, id):
        request.parameters(ORG)
        self.fleet.end(self.find(id))
        return {}

    def run(self, request, id):
        body, box = request.json(RUN, "command"), self.running(id)
        argv, detached = [body["command"], *body.get("args", [])], body.get("detached")
        within_limit(*argv, *body.get("env", {}).values())
        limit = 0 if detached else self.options.call_limit or 120
        try:
            status, output = box.machine().run(argv, body.get("cwd"), body.get("env"), limit)
        except GuestError as error:
            raise Refusal(500, f"failed to start the command: {error}") from None
        if status is None and not detached:
            raise Unreachable  # the same 502, though the command runs on
        within_limit(text := request.output(output))
        started = {"cmdId": "cmd-" + secrets.token_hex(8), "createdAt": timestamp(box.used)}
        return message(**started, output=text, exitCode=max(status or 0, -1))

    def write(self, request, id):
        body = request.json({**ORG, "path": str, "content": str}, "path")
        within_limit(body["path"], content := body.get("content", ""))
        try:
            self.running(id).machine().write(body["path"], content.encode(errors="replace"), parents=False)
        except GuestError as error:
            raise Refusal(500, f"failed to write the file: {error}") from None
        return {}

    def read(self, request, id):
        path = request.parameters({**ORG, "path": str}, "path")["path"]
        try:
            content = self.running(id).machine().read(path).decode(errors="replace")
        except GuestError as error:
            reason = f"file not found: {path}" if error.errno == errno.ENOENT else str(error)
            raise Refusal(500, reason, 2) from None
        within_limit(content)
        return message(content=content)

    def show_snapshot(self, snapshot):
        reason = snapshot.state == "failed" and "the snapshot could not be saved"
        fields = {"sourceSandboxId": snapshot.source.id, "createdAt": timestamp(snapshot.created), **OWNER}
        return message(id=snapshot.id, status=snapshot.state, failureReason=reason, **fields)

    def snapshot(self, request, id):
        request.json(SNAPSHOT)
        return self.show_snapshot(self.capture(request, self.running(id), None))

    def get_snapshot(self, request, id):
        request.parameters(ORG)
        return self.show_snapshot(self.find_snapshot(id))

    def delete_snapshot(self, request, id):
        request.parameters(ORG)
        self.fleet.forget(self.find_snapshot(id))
        return {}

    def gateway(self, request):
        model = urlsplit(self.options.model or "")
        if model.hostname != "127.0.0.1":
            raise Refusal(404, "no --model on 127.0.0.1 was given")
        path = model.path.rstrip("/") + request.path.removeprefix("/api/v1")
        headers = {"Content-Type": "application/json", "Authorization": request.headers["authorization"]}
        connection = http.client.HTTPConnection(model.hostname, model.port)
        try:
            connection.request(request.method, path, request.data, headers)
            reply = connection.getresponse()
            return Reply(reply.read(), reply.status, kind=reply.getheader("Content-Type", "application/json"))
        except OSError:
            raise Unreachable from None
        finally:
            connection.close()
