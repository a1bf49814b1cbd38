"""Moves files: small ones together inside a record, and large ones through a temporary directory."""

import posixpath
from base64 import b64decode, b64encode
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ._tools import Record, checked, is_text, run

File = tuple[str, bytes]

BATCH_BYTES = 1 << 20  # beyond this, a file travels many times faster outside a record
BATCH_FILES = 500  # so that even the longest paths leave a record below its limit
# A download is held in memory, and a guest can make a sparse file of any size.
LARGEST_DOWNLOAD = 2 << 30
NAME_MAX, PATH_MAX = 255, 4096


class Download(NamedTuple):
    """A file's content, or else an error code of sbx-record(5)."""

    content: bytes | None = None
    error: str | None = None


def upload(sandbox: str, files: list[File]) -> list[str | None]:
    """Returns each file's error code, or None."""
    valid = [file for file in files if _is_file_path(file[0])]
    items = (item for batch in _batches(valid) for item in _put(sandbox, batch))
    return [next(items).get("error") if _is_file_path(path) else "invalid_path" for path, _ in files]


def download(sandbox: str, paths: list[str], largest: int = LARGEST_DOWNLOAD) -> list[Download]:
    valid = [path for path in paths if _is_path(path)]
    items = iter(_get(sandbox, valid) if valid else [])
    return [
        _unpacked(sandbox, next(items), largest) if _is_path(path) else Download(error="invalid_path")
        for path in paths
    ]


def _is_path(path: str) -> bool:
    return path.startswith("/") and is_text(path) and len(path.encode()) < PATH_MAX


def _is_file_path(path: str) -> bool:
    name = posixpath.basename(path)
    return _is_path(path) and name not in ("", ".", "..") and len(name.encode()) <= NAME_MAX


def _items(answer: Record, key: str, count: int) -> list[Record]:
    """A tool lists each path with its own error. The list is short only if the whole tool failed."""
    items: list[Record] = answer.get(key, [])
    if len(items) < count:
        checked(answer)
    return items


def _batches(files: list[File]) -> Iterator[list[File]]:
    """Keeps the order. A file above BATCH_BYTES comes alone."""
    batch: list[File] = []
    size = 0
    for path, content in files:
        if batch and (size + len(content) > BATCH_BYTES or len(batch) == BATCH_FILES):
            yield batch
            batch, size = [], 0
        batch.append((path, content))
        size += len(content)
    if batch:
        yield batch


def _put(sandbox: str, batch: list[File]) -> list[Record]:
    if len(batch[0][1]) > BATCH_BYTES:
        answer = _put_large(sandbox, *batch[0])
    else:
        files = [{"path": path, "base64": b64encode(content).decode()} for path, content in batch]
        answer = run("sbx-put", {"sandbox": sandbox, "files": files})
    return _items(answer, "written", len(batch))


def _put_large(sandbox: str, path: str, content: bytes) -> Record:
    directory, name = posixpath.split(path)
    with TemporaryDirectory(prefix="sbx-") as scratch:
        copy = Path(scratch, name)
        copy.write_bytes(content)
        copy.chmod(_mode(sandbox, path))
        return run("sbx-put", {"sandbox": sandbox}, f"--to={directory}", "--", str(copy))


def _mode(sandbox: str, path: str) -> int:
    """A file from a record keeps the mode of the one that it replaces; one from the host brings its own."""
    match run("sbx-ls", {"sandbox": sandbox, "paths": [path]}).get("entries"):
        case [{"type": "file", "mode": mode}]:
            return int(mode, 8) & 0o777 | 0o400  # sbx-put has to read it
        case _:
            return 0o644


def _get(sandbox: str, paths: list[str], *options: str) -> list[Record]:
    return _items(run("sbx-get", {"sandbox": sandbox, "paths": paths}, *options), "fetched", len(paths))


def _unpacked(sandbox: str, item: Record, largest: int) -> Download:
    error = item.get("error")
    if error == "too_large":
        return _get_large(sandbox, item["path"], largest)
    if error or item["size"] > largest:
        return Download(error=error or "too_large")
    return Download(item["text"].encode() if "text" in item else b64decode(item["base64"]))


def _get_large(sandbox: str, path: str, largest: int) -> Download:
    with TemporaryDirectory(prefix="sbx-") as scratch:
        [item] = _get(sandbox, [path], f"--to={scratch}", f"--max-size={largest}")
        if "error" in item:
            return Download(error=item["error"])
        copy = Path(item["to"])
        if not copy.is_file():  # the guest has replaced it meanwhile
            return Download(error="is_directory")
        copy.chmod(0o600)
        return Download(copy.read_bytes())
