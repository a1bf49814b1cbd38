"""Writes tar layers that tar itself would refuse to make.

usage: layers.py NAME ENTRY... [+ NAME ENTRY...]...

An entry is PATH/ for a directory, PATH=TEXT for a file, PATH->TARGET for a symbolic link, PATH=>TARGET for
a hard link, PATH|c or PATH|p for a device or a FIFO, and PATH#SIZE for a file that is one large hole.
It may end in @MODE.
"""

import io
import re
import sys
import tarfile

TIME = 1_000_000_000


def member(entry: str) -> tuple[tarfile.TarInfo, bytes]:
    found = re.fullmatch(r"(.*?)(?:(->|=>|=|\||#)(.*?))?(?:@([0-7]+))?", entry, re.DOTALL)
    assert found
    path, kind, value, mode = found.groups()
    info, data = tarfile.TarInfo(path), b""
    info.mtime, info.uid, info.gid = TIME, 7, 7
    info.mode = int(mode, 8) if mode else 0o644 if kind else 0o755
    if kind == "=":
        data = value.encode()
    elif kind == "#":
        data = f"1\n{value}\n0\n".encode().ljust(512, b"\0")
        sparse = {"major": "1", "minor": "0", "name": path, "realsize": value}
        info.pax_headers = {f"GNU.sparse.{key}": text for key, text in sparse.items()}
    elif kind == "|":
        info.type = tarfile.CHRTYPE if value == "c" else tarfile.FIFOTYPE
    elif kind:
        info.type, info.linkname = tarfile.SYMTYPE if kind == "->" else tarfile.LNKTYPE, value
    else:
        info.type = tarfile.DIRTYPE
    info.size = len(data)
    return info, data


def layer(entries: list[str], form: int = tarfile.PAX_FORMAT) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as tar:
        for entry in entries:
            info, data = member(entry)
            tar.addfile(info, io.BytesIO(data))
    return out.getvalue()


if __name__ == "__main__":
    words = [*sys.argv[1:], "+"]
    while words:
        end = words.index("+")
        with open(words[0], "wb") as file:
            file.write(layer(words[1:end]))
        words = words[end + 1 :]
