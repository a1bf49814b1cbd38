"""Drives a vendor's SDK against the fake on a loopback port, and against nothing else.

usage: drive.py PROVIDER PORT tour      every call that our tools make, with the results checked
       drive.py PROVIDER PORT make      makes a sandbox with a note in it, and prints its id
       drive.py PROVIDER PORT use ID    prints that sandbox's note, and leaves a reply
       drive.py PROVIDER PORT end ID    deletes it
"""

import importlib
import json
import os
import sys
from pathlib import Path
from urllib.request import urlopen

sys.path.insert(0, str(Path(__file__).parent))  # -I leaves it out

KEY = "test-key-0123456789"
NOTE, REPLY = "/tmp/note", "/tmp/reply"
TEXT = "two lines, \N{SNOWMAN}\nand no final newline"


def confine(port):
    """Ends the process at any look-up or connection but the fake's: an SDK could swallow an exception."""

    def check(event, args):
        match event:
            case "socket.connect" | "socket.sendto":
                target = args[1]
            case "socket.getaddrinfo":
                target = args[0], int(args[1] or 0)
            case "socket.gethostbyname" | "socket.gethostbyaddr" | "socket.getnameinfo":
                target = args[0]
            case _:
                return
        if target != ("127.0.0.1", port):
            print(f"refused to reach {target}", file=sys.stderr, flush=True)
            os._exit(3)

    sys.addaudithook(check)


def control(base, name, body=None):
    with urlopen(f"{base}/_fake/{name}", body and json.dumps(body).encode()) as reply:
        return json.load(reply)


def same(got, wanted):
    assert got == wanted, f"got {got!r:.300}, not {wanted!r:.300}"


def commands_and_files(sdk, box):
    same(sdk.run(box, 'echo "$WORD in $PWD"; exit 7', cwd="/tmp", env={"WORD": "hi"}), (7, "hi in /tmp"))
    same(sdk.run(box, "true"), (0, ""))
    data = TEXT.encode() + (b"" if sdk.TEXT_ONLY else bytes(range(256)))
    sdk.write(box, NOTE, data)
    same(sdk.run(box, f"wc -c <{NOTE}; cat {NOTE} {NOTE} >{REPLY}"), (0, str(len(data))))
    same(sdk.read(box, REPLY), data * 2)
    same(sdk.read(box, "/tmp/missing"), None)


def tour(sdk, base):
    def live():
        return {box["id"]: box["seconds_left"] for box in control(base, "sandboxes")}

    strangers = control(base, "sandboxes", {"count": 3})
    box = sdk.create(minutes=10)
    assert 570 < live()[sdk.id(box)] <= 600
    commands_and_files(sdk, sdk.connect(sdk.id(box)))
    same(sorted(sdk.list()), sorted([*strangers, sdk.id(box)]))

    sdk.extend(box, minutes=20)
    most = 1800 if sdk.EXTEND_ADDS else 1200
    assert most - 60 < live()[sdk.id(box)] <= most

    snapshot = sdk.snapshot(box)
    sdk.write(box, NOTE, b"later")
    copy = sdk.restore(snapshot)
    assert sdk.read(copy, NOTE).startswith(TEXT.encode())
    same(len(control(base, "snapshots")), 1)
    sdk.delete_snapshot(snapshot)
    same(control(base, "snapshots"), [])

    custom = sdk.create_custom()
    same(sdk.run(custom, 'echo "$COLOUR"'), (0, "red" if sdk.HAS_ENV else ""))
    for each in box, copy, custom:
        sdk.delete(each)
    same(sorted(live()), sorted(strangers))


def main(provider, port, verb, id=None):
    confine(int(port))
    base = f"http://127.0.0.1:{port}"
    sdk = importlib.import_module(f"sdks.{provider}").Sdk(base, KEY)
    match verb:
        case "tour":
            tour(sdk, base)
        case "make":
            box = sdk.create(minutes=10)
            sdk.write(box, NOTE, b"from the SDK")
            print(sdk.id(box))
        case "use":
            box = sdk.connect(id)
            print(sdk.read(box, NOTE).decode())
            same(sdk.run(box, f"printf 'read by the SDK' >{REPLY}"), (0, ""))
        case "end":
            sdk.delete(sdk.connect(id))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
