"""Reads and changes the strings in the header of a GGUF file, of version 2 or 3.

The header is the metadata and then a list of tensors.  The tensors' data follows at the next multiple
of 32 bytes, and their offsets count from there, so the header may change its length.
"""

import shutil
import struct
from pathlib import Path
from typing import BinaryIO

ALIGNMENT = 32
TENSOR_COUNT_OFFSET, KEY_COUNT_OFFSET = 8, 16
STRING, ARRAY = 8, 9
SIZES = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}


def read_number(file: BinaryIO, code: str) -> int:
    return int(struct.unpack(code, file.read(struct.calcsize(code)))[0])


def read_string(file: BinaryIO) -> str:
    return file.read(read_number(file, "<Q")).decode(errors="replace")


def skip_values(file: BinaryIO, kind: int, count: int = 1) -> None:
    if kind in SIZES:
        file.seek(SIZES[kind] * count, 1)
        return
    for _ in range(count):
        if kind == STRING:
            file.seek(read_number(file, "<Q"), 1)
        else:
            skip_values(file, read_number(file, "<I"), read_number(file, "<Q"))


def scan_metadata(file: BinaryIO) -> dict[str, int]:
    """Returns the offset of each string in the metadata, and leaves the file at the metadata's end."""
    file.seek(KEY_COUNT_OFFSET)
    offsets = {}
    for _ in range(read_number(file, "<Q")):
        key, kind = read_string(file), read_number(file, "<I")
        if kind == STRING:
            offsets[key] = file.tell()
        skip_values(file, kind)
    return offsets


def get_string(path: Path, key: str) -> str:
    """Returns "" if the model has no such key."""
    with path.open("rb") as file:
        offsets = scan_metadata(file)
        if key not in offsets:
            return ""
        file.seek(offsets[key])
        return read_string(file)


def without_tensors(path: Path) -> bytes:
    """Returns a GGUF file that has the same metadata and no weights."""
    with path.open("rb") as file:
        scan_metadata(file)
        size = file.tell()
        file.seek(0)
        header = file.read(size)
    return header[:TENSOR_COUNT_OFFSET] + bytes(8) + header[KEY_COUNT_OFFSET:] + bytes(-size % ALIGNMENT)


def copy_with_string(source: Path, target: Path, key: str, value: str) -> None:
    """Copies a model that has the default alignment, with a new value for a string that it holds."""
    with source.open("rb") as old, target.open("wb") as new:
        old.seek(TENSOR_COUNT_OFFSET)
        tensors = read_number(old, "<Q")
        offset = scan_metadata(old)[key]
        for _ in range(tensors):
            read_string(old)
            old.seek(8 * read_number(old, "<I") + 12, 1)  # the dimensions, the type and the offset
        end = old.tell()
        old.seek(0)
        new.write(old.read(offset) + struct.pack("<Q", len(value.encode())) + value.encode())
        read_string(old)
        new.write(old.read(end - old.tell()))
        new.write(bytes(-new.tell() % ALIGNMENT))
        old.seek(-end % ALIGNMENT, 1)
        shutil.copyfileobj(old, new)
