"""Compares the requests of our tools with those of an SDK, and prints what differences.txt does not foresee.

usage: compare.py PROVIDER OUR-LOG SDK-LOG

Each side's requests for an op are reduced to a set of traits: the method with the path, the header that
carries the key, the type of the content, and each field of the query and body with its JSON type.
"""

import json
import re
import sys
from pathlib import Path

KEY = "test-key-0123456789"
OPS = {"create", "get", "list", "extend", "delete", "run", "write", "read"}
OPS |= {"snapshot", "get_snapshot", "delete_snapshot"}
MAPS = {"env", "envs", "labels", "metadata"}  # their names are the user's
TYPES = {str: "string", int: "integer", float: "fraction", bool: "boolean", type(None): "null"}
# In a path, the segment after one of these is an argument.
COLLECTION = "(?:sandbox|sandboxes|toolbox|snapshots|sandbox-snapshots|ttl)"


def fields(name, value):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from fields(f"{name}.{'*' if name.rpartition('.')[2] in MAPS else key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from fields(name + "[]", item)
        if not value:
            yield name + ":empty"
    else:
        yield f"{name}:{TYPES[type(value)]}"


def traits(request):
    yield request["method"] + ":" + re.sub(f"(/{COLLECTION})/(?!snapshots/)[^/]+", r"\1/*", request["path"])
    headers = request["headers"]
    yield from (f"{name}:{value.replace(KEY, 'KEY')}" for name, value in headers.items() if KEY in value)
    if headers.get("content-length", "0") != "0":
        yield headers.get("content-type", "untyped").partition(";")[0]
    yield from fields("query", request["query"])
    yield from fields("body", request["body"] or {})


def read_log(path):
    requests = map(json.loads, Path(path).read_text().splitlines())
    return {(request["op"], trait) for request in requests for trait in traits(request)}


def foreseen(provider):
    for line in (Path(__file__).parent / "differences.txt").read_text().splitlines():
        if line.startswith(provider):
            _, ops, side, names, _reason = re.split("  +", line)
            yield from ((op, side, trait) for op in ops.split() for trait in names.split())


def main(provider, our_log, sdk_log):
    ours, theirs, listed = read_log(our_log), read_log(sdk_log), set(foreseen(provider))
    found = {(op, "ours" if (op, trait) in ours else "sdk", trait) for op, trait in ours ^ theirs}
    problems = [f"{op}: only {side} has {trait}" for op, side, trait in found - listed]
    problems += [f"{op}: {side} {trait} is listed, but untrue" for op, side, trait in listed - found]
    for side, seen in ("ours", ours), ("sdk", theirs):
        problems += [f"{op}: {side} made no such request" for op in OPS - {op for op, _ in seen}]
    sys.exit("\n".join(sorted(problems)) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
