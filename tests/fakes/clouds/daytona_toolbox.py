"""Daytona's toolbox: the commands and files of one sandbox, behind a proxy."""

import errno
import posixpath
import re
import secrets

from .machine import HOME, GuestError
from .messages import Refusal, Reply
from .shapes import NATURAL, STRINGS

EXECUTE = {"command": str, "cwd": str, "envs": STRINGS, "timeout": NATURAL}
FILE_ERRORS = {
    errno.ENOENT: (404, "FILE_NOT_FOUND"),
    errno.EACCES: (403, "FILE_ACCESS_DENIED"),
}


def form_parts(request):
    """Gives (name, bytes) for each part of a multipart body, in order."""
    kind = request.headers.get("content-type", "")
    found = re.fullmatch(r'multipart/form-data; *boundary="?([^"]+)"?', kind)
    pieces = (b"\r\n" + request.data).split(b"\r\n--" + found[1].encode()) if found else []
    if len(pieces) < 3 or not pieces[-1].startswith(b"--"):
        raise Refusal(400, "invalid multipart form", "BAD_REQUEST")
    parts = []
    for piece in pieces[1:-1]:
        head, _, data = piece.partition(b"\r\n\r\n")
        name = re.search(rb'; name="([^"]*)"', head)
        parts.append((name[1].decode() if name else "", data))
    return parts


def file_refusal(error):
    status, code = FILE_ERRORS.get(error.errno, (400, "INVALID_FILE_PATH"))
    return Refusal(status, str(error), code)


class Toolbox:
    ROUTES = (
        ("POST", "/toolbox/*/process/execute", "run", "execute"),
        ("POST", "/toolbox/*/files/bulk-upload", "write", "bulk_upload"),
        ("POST", "/toolbox/*/files/upload-v2", "write", "upload"),
        ("GET", "/toolbox/*/files/download", "read", "download"),
        ("POST", "/toolbox/*/files/bulk-download", "read", "bulk_download"),
        ("GET", "/toolbox/*/work-dir", "other", "directory"),
        ("GET", "/toolbox/*/user-home-dir", "other", "directory"),
    )

    def reach(self, request, id):
        """The proxy never says 404 for a sandbox, and it takes no names."""
        if not (box := self.fleet.sandboxes.get(id)):
            if request.method == "GET":
                raise Refusal(401, "unauthorized: authentication failed")
            raise Refusal(400, "bad request: failed to get runner info")
        if box.state != "started":
            raise Refusal(400, "bad request: no IP address found. Is the Sandbox started?")
        return box.machine()

    def execute(self, request, id):
        machine, body = self.reach(request, id), request.json(EXECUTE, "command")
        for name in body.get("envs", {}):
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise Refusal(400, f"invalid environment variable name: {name!r}", "BAD_REQUEST")
        script, timeout = body["command"].encode(errors="replace"), body.get("timeout") or None
        try:
            status, output = machine.run(
                ["bash"], body.get("cwd"), body.get("envs"), timeout, script=script, kill=True
            )
        except GuestError as error:
            return {"exitCode": -1, "result": str(error)}
        if status is None:
            raise Refusal(408, "command execution timeout", "PROCESS_EXECUTION_TIMEOUT")
        return {"exitCode": max(status, -1), "result": request.output(output)}

    def bulk_upload(self, request, id):
        machine, paths, files, errors = self.reach(request, id), {}, [], []
        for name, data in form_parts(request):
            index, _, field = name.partition(".")
            if not re.fullmatch(r"files\[\d+\]\.(path|file)", name):
                errors.append(f"unknown field {name}")
            elif field == "path":
                paths[index] = data.decode(errors="surrogateescape").strip()
            elif index not in paths:
                errors.append(f"{name}: missing .path metadata")
            else:
                try:
                    machine.write(paths[index], data, parents=True)
                    files.append({"path": paths[index], "bytes": len(data)})
                except GuestError as error:
                    errors.append(f"{paths[index]}: {error}")
        return Reply({"errors": errors}, 400) if errors else {"files": files}

    def upload(self, request, id):
        machine, path = self.reach(request, id), request.parameters({"path": str}, "path")["path"]
        data = request.data
        if request.headers.get("content-type", "").startswith("multipart/"):
            data = dict(form_parts(request)).get("file")
        if data is None:
            raise Refusal(400, "the form has no field 'file'", "BAD_REQUEST")
        try:
            machine.write(path, data, parents=True)
        except GuestError as error:
            raise file_refusal(error) from None
        return {"name": posixpath.basename(path), "path": path, "type": "file"}

    def download(self, request, id):
        machine, path = self.reach(request, id), request.parameters({"path": str}, "path")["path"]
        try:
            return Reply(machine.read(path))
        except GuestError as error:
            raise file_refusal(error) from None

    def bulk_download(self, request, id):
        machine, boundary, body = self.reach(request, id), secrets.token_hex(16), b""
        for path in request.json({"paths": [str]}, "paths")["paths"]:
            try:
                name, part = "file", Reply(machine.read(path))
            except GuestError as error:
                name, part = "error", self.error(request, file_refusal(error))
            head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"; filename="{path}"\r\n'
            head += f"Content-Type: {part.headers['Content-Type']}\r\n\r\n"
            body += head.encode() + part.body + b"\r\n"
        return Reply(body + f"--{boundary}--\r\n".encode(), kind=f"multipart/form-data; boundary={boundary}")

    def directory(self, request, id):
        self.reach(request, id)
        return {"dir": HOME}
