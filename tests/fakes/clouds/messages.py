"""Requests and replies, apart from the sockets that carry them."""

import json
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from . import shapes


class Refusal(Exception):
    """An error, which the provider puts in its own shape."""

    def __init__(self, status, message, code=None, headers=None, **extra):
        super().__init__(message)
        self.status, self.message, self.code, self.headers, self.extra = status, message, code, headers, extra


class Reply:
    def __init__(self, body, status=200, headers=None, kind="application/octet-stream"):
        if not isinstance(body, bytes):
            body, kind = json.dumps(body, ensure_ascii=False).encode(errors="replace"), "application/json"
        self.body, self.status, self.headers = body, status, {"Content-Type": kind, **(headers or {})}


class Request:
    def __init__(self, method, target, headers, data, base):
        url = urlsplit(target)
        self.method, self.path, self.data, self.base = method, url.path, data, base
        self.headers = {name.lower(): value for name, value in headers.items()}
        pairs = parse_qs(url.query, keep_blank_values=True, errors="surrogateescape").items()
        self.query = {name: values[0] if len(values) == 1 else values for name, values in pairs}
        self.fault = None
        try:
            self.body = json.loads(data.decode())
        except ValueError:
            self.body = None

    def json(self, shape, *required):
        if not self.headers.get("content-type", "").startswith("application/json"):
            raise Refusal(400, "the body must be sent as application/json")
        return checked(self.body, shape, required, "body")

    def parameters(self, shape, *required):
        return checked(self.query, shape, required, "query")

    def output(self, data):
        """A command's output as every provider sends it: as text."""
        return (data[: len(data) // 2] if self.fault == "cut" else data).decode(errors="replace")


def checked(value, shape, required, where):
    if problem := shapes.mismatch(value, shape, where):
        raise Refusal(400, problem)
    for name in required:
        if value.get(name) in (None, "", []):
            raise Refusal(400, f"{where}.{name} is required")
    return value


def timestamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
