"""Lizard's sandboxes."""

import base64
import errno
import re
import secrets

from .machine import GuestError
from .messages import Refusal, Reply, timestamp
from .service import Service
from .shapes import CIDR, DOMAIN, NATURAL, STRINGS

BASE = "/api/sandboxes"
OUTPUT_LIMIT = 512 << 10
PROJECT = {"id": "project-1", "slug": "demo", "name": "Demo"}
SIZES = {"nano": 0.5, "mini": 1, "small": 2, "medium": 4, "large": 8, "big": 16}
PROJECT_IDS = {PROJECT["id"], "project-2"}
# The SDK's Sandbox.create names the sizes that run only some templates.
TEMPLATES_OF = {"nano": {"base", "claude", "codex"}}
TEMPLATES_OF["mini"] = TEMPLATES_OF["nano"] | {"interpreter"}
TEMPLATES_OF["big"] = TEMPLATES_OF["mini"] | {"desktop"}
ABSOLUTE = re.compile(r"/.*", re.DOTALL)
CREATE = {
    **dict.fromkeys(["projectId", "snapshotId", "volumeId", "volumeName", "lizardToken", "environment"], str),
    "template": {"base", "interpreter", "codex", "claude", "opencode", "pi", "prime", "desktop"},
    "size": set(SIZES),
    "region": {"us-east-1", "eu-west-lim-a"},
    "timeoutMs": NATURAL,
    "envs": STRINGS,
    "metadata": STRINGS,
    "internetAccess": bool,
    "allowedHosts": [(DOMAIN, CIDR)],
}
EXEC = {"cmd": (str, [str]), "envs": STRINGS, "user": str, "workdir": str, "timeoutMs": range(1000, 600001)}
WRITE = {"path": ABSOLUTE, "content": str, "encoding": {"base64"}, "user": str}


def project_of(body):
    return body.get("projectId", PROJECT["id"])


class Lizard(Service):
    URL_VARIABLE = "LIZARD_API_URL"
    KEY_HEADER, KEY_PREFIX = "x-api-key", ""
    STATES = None, "running", "failed"
    SNAPSHOT_STATES = "building", "ready", "failed"
    ROUTES = (
        ("POST", BASE, "create", "create"),
        ("GET", BASE, "list", "list"),
        ("GET", f"/api/projects/{PROJECT['id']}/sandboxes", "list", "list"),
        ("GET", "/api/projects", "other", "projects"),
        ("GET", BASE + "/*", "get", "get"),
        ("DELETE", BASE + "/*", "delete", "delete"),
        ("POST", BASE + "/*/timeout", "extend", "extend"),
        ("POST", BASE + "/*/exec", "run", "run"),
        ("POST", BASE + "/*/files", "write", "write"),
        ("GET", BASE + "/*/files", "read", "read"),
        ("POST", BASE + "/*/snapshot", "snapshot", "snapshot"),
        ("GET", "/api/sandbox-snapshots/*", "get_snapshot", "get_snapshot"),
        ("DELETE", "/api/sandbox-snapshots/*", "delete_snapshot", "delete_snapshot"),
    )

    def __init__(self, fleet, options):
        super().__init__(fleet, options)
        self.unfenced = set()  # the sandboxes that an older server made

    def new_id(self):
        return "calm-otter-" + secrets.token_hex(4)

    def error(self, _, refusal):
        body = {"error": refusal.message, **({"code": refusal.code} if refusal.code else {}), **refusal.extra}
        return Reply(body, refusal.status, refusal.headers)

    def limited(self, _, seconds):
        # The other shape of error, with the code where the text usually is.
        refusal = Refusal(429, "SANDBOX_RATE_LIMITED", headers={"Retry-After": f"{seconds:g}"})
        refusal.extra = {"message": "Too many starts", "retryAfterS": seconds}
        return refusal

    def no_credit(self):
        refusal = Refusal(402, "Your trial credits are used up")
        refusal.extra = {"status": "trial_credits_used", "billingUrl": "https://billing.invalid/"}
        return refusal

    def over_quota(self):
        usage = {"limit": 40, "running": 40, "unit": "vcpu"}
        return Refusal(429, "Sandbox limit reached", "SANDBOX_LIMIT_REACHED", **usage)

    def show(self, box):
        asked = {"template": "base", "size": "medium", "region": "us-east-1", "metadata": {}} | box.request
        shown = {name: asked[name] for name in ("template", "size", "region", "metadata")}
        shown |= {"sandboxId": box.id, "id": box.id, "status": box.state, "projectId": project_of(box.request)}
        shown |= {"cpus": SIZES[asked["size"]], "memoryMb": int(SIZES[asked["size"]] * 2048)}
        shown |= {"startedAt": timestamp(box.created), "expiresAt": box.deadline and timestamp(box.deadline)}
        if box.id not in self.unfenced:
            shown["internetAccess"] = asked.get("internetAccess", True)
            shown["allowedHosts"] = asked.get("allowedHosts")
        return shown

    def running(self, id):
        box = self.find(id)
        if box.state != "running":
            raise Refusal(409, f"Sandbox is {box.state}")
        return box

    def projects(self, _):
        return [PROJECT]

    def create(self, request):
        body, id = request.json(CREATE), self.new_id()
        if project_of(body) not in PROJECT_IDS:
            raise Refusal(404, "Project not found")
        template = body.get("template", "base")
        if "snapshotId" in body:
            if project_of(self.find_snapshot(body["snapshotId"]).source.request) != project_of(body):
                raise Refusal(400, "The snapshot belongs to another project")
        elif template not in TEMPLATES_OF.get(body.get("size"), {template}):
            raise Refusal(400, f"The size {body['size']} is not available for the template {template}")
        hosts = None if body.get("internetAccess", True) else body.get("allowedHosts", [])
        if "allowedHosts" in body and (hosts is None or len(hosts) > 50):
            raise Refusal(400, "allowedHosts takes up to 50 hosts, and needs internetAccess: false")
        if request.fault == "ignore-network":
            self.unfenced.add(id)
            hosts = None
        origin = self.origin(self.find_snapshot(body["snapshotId"])) if "snapshotId" in body else None
        recipe = {"hosts": hosts, "env": body.get("envs"), "origin": origin}
        box = self.launch(request, id, None, body.get("timeoutMs", 0) / 1000, **recipe)
        return Reply(self.show(box), 201)

    def get(self, _, id):
        return self.show(self.find(id))

    def list(self, request):
        request.parameters({})
        return [self.show(box) for box in self.listed(self.fleet.live())]

    def extend(self, request, id):
        body, box = request.json({"timeoutMs": range(1000, 2**31)}, "timeoutMs"), self.find(id)
        box.live_for(body["timeoutMs"] / 1000)
        return self.show(box)

    def delete(self, _, id):
        self.fleet.end(self.find(id))
        return Reply(b"", 204)

    def run(self, request, id):
        body, machine = request.json(EXEC, "cmd"), self.running(id).machine()
        argv = ["/bin/sh", "-c", body["cmd"]] if isinstance(body["cmd"], str) else body["cmd"]
        if "/" not in argv[0]:  # the vendor's clients disagree on whether PATH is searched
            return {"stdout": "", "stderr": f"{argv[0]}: not found", "exitCode": 127}
        limit = min(body.get("timeoutMs", 150000) / 1000, self.options.call_limit or 600)
        try:
            status, *streams = machine.run(argv, body.get("workdir"), body.get("envs"), limit, merge=False)
        except GuestError as error:
            return {"stdout": "", "stderr": str(error), "exitCode": 127}
        stdout, stderr = (request.output(data[:OUTPUT_LIMIT]).removesuffix("\n") for data in streams)
        code = -1 if status is None else 128 - status if status < 0 else status
        cut = {"truncated": True} if max(map(len, streams)) > OUTPUT_LIMIT else {}
        return {"stdout": stdout, "stderr": stderr, "exitCode": code, **cut}

    def write(self, request, id):
        body, machine = request.json(WRITE, "path"), self.running(id).machine()
        data = body.get("content", "").encode(errors="replace")
        try:
            data = base64.b64decode(data, validate=True) if "encoding" in body else data
            machine.write(body["path"], data, parents=True)
        except (GuestError, ValueError) as error:
            raise Refusal(400, str(error)) from None
        return {"ok": True}

    def read(self, request, id):
        path = request.parameters({"path": ABSOLUTE, "user": str}, "path")["path"]
        try:
            return Reply(self.running(id).machine().read(path))
        except GuestError as error:
            raise Refusal(404 if error.errno == errno.ENOENT else 400, str(error)) from None

    def show_snapshot(self, snapshot):
        state, source = snapshot.state, self.show(snapshot.source)
        shown = {name: source[name] for name in ("projectId", "region", "cpus", "memoryMb")}
        shown |= {"id": snapshot.id, "name": snapshot.name, "status": state, "sourceSandboxId": source["id"]}
        shown |= {"poolSize": 0, "readyCount": int(state == "ready")}
        shown["createdAt"] = int(snapshot.created * 1000)
        return {**shown, "error": "the snapshot could not be saved" if state == "failed" else None}

    def snapshot(self, request, id):
        name = request.json({"name": str, "poolSize": NATURAL}, "name")["name"]
        return Reply(self.show_snapshot(self.capture(request, self.running(id), name)), 201)

    def get_snapshot(self, request, id):
        acted = {"cold": {"status": "ready", "readyCount": 0}, "suspended": {"status": "suspended"}}
        return self.show_snapshot(self.find_snapshot(id)) | acted.get(request.fault, {})

    def delete_snapshot(self, _, id):
        self.fleet.forget(self.find_snapshot(id))
        return Reply(b"", 204)
