"""Writes the memory of a stopped child, as the steps by which lib/local/forkserver/resume.c rebuilds it."""

from __future__ import annotations

import os
import struct

from . import Unfit, native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

VERSION = 1
MAP, ALLOCATE, ALLOCATE_STACK, COPY, WIPE_ON_FORK, KEEP_FREE, MOVE_VDSO = range(7)
PAGE, POOL, CHUNK, READ_WRITE = 4096, 16384, 1 << 20, 3
# A program may raise its limit and recurse deeply, so sbx-init's own stack must not lie just below.
STACK_ROOM = 1 << 30


class Region:
    def __init__(self, line: str, flags: str) -> None:
        span, self.mode, _, _, inode, *name = line.split(None, 5)
        self.start, self.end = (int(address, 16) for address in span.split("-"))
        self.name, self.has_file, self.flags = "".join(name).strip(), inode != "0", flags.split()
        self.protection = sum(1 << bit for bit in range(3) if self.mode[bit] != "-")


def read_regions(pid: int) -> list[Region]:
    with open(f"/proc/{pid}/smaps", errors="replace") as file:
        lines = [line for line in file if line.startswith("VmFlags:") or not line.split()[0].endswith(":")]
    return [Region(*pair) for pair in zip(lines[::2], lines[1::2])]


def runs(pages: list[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
    """Joins neighbouring (address, action) pages into (action, start, end)."""
    start = 0
    for index, (address, action) in enumerate(pages):
        start = start or address
        if pages[index + 1 : index + 2] != [(address + PAGE, action)]:
            yield action, start, address + PAGE
            start = 0


class Snapshot:
    def __init__(self, pid: int) -> None:
        self.pid, self.regions = pid, read_regions(pid)
        self.memory, self.pagemap = (
            os.open(f"/proc/{pid}/{name}", os.O_RDONLY) for name in ("mem", "pagemap")
        )
        self.steps: list[tuple[int, int, int, int]] = []
        with open(f"/proc/{pid}/syscall") as file:
            self.stack = int(file.read().split()[-2], 16) // 16 * 16 - 256
        for region in self.regions:
            self.add_region(region)

    def read(self, start: int, size: int) -> bytes:
        """A mapping may reach past the end of its file, where nothing can be read."""
        try:
            return os.pread(self.memory, size, start).ljust(size, b"\0")
        except OSError:
            return bytes(size)

    def is_pool(self, address: int) -> bool:
        """Recognizes the header of a pool of Python's small objects."""
        size_class, next_offset, last_offset = struct.unpack("3I", self.read(address + 36, 12))
        return bool(
            size_class < 32 and 0 < next_offset <= POOL and last_offset == POOL - 16 * (size_class + 1)
        )

    def used_pages(self, region: Region) -> list[int]:
        entries = os.pread(self.pagemap, (region.end - region.start) // PAGE * 8, region.start // PAGE * 8)
        # The top two bits of an entry say that the page is in memory or in swap.
        return [region.start + index * PAGE for index, top in enumerate(entries[7::8]) if top >> 6]

    def add_anonymous(self, region: Region) -> None:
        """Mapping is cheaper than copying, but an allocator may grow or discard its pages and expect zeros.

        So only Python's own pools are mapped, to which it does neither.
        """
        used = [] if "wf" in region.flags else self.used_pages(region)
        pools = [
            page for page in used if page % POOL == 0 and page + POOL <= region.end and self.is_pool(page)
        ]
        actions = dict.fromkeys(used, COPY)
        actions.update((pool + offset, MAP) for pool in pools for offset in range(0, POOL, PAGE))
        parts, free = list(runs(sorted(actions.items()))), region.start
        for _, start, end in [*(part for part in parts if part[0] == MAP), (MAP, region.end, region.end)]:
            self.add(ALLOCATE, free, start, region.protection)
            free = end
        for part in parts:
            self.add(*part, region.protection)
        if "wf" in region.flags:
            self.add(WIPE_ON_FORK, region.start, region.end, 0)

    def add(self, action: int, start: int, end: int, protection: int) -> None:
        if start < end:
            self.steps.append((action, start, end - start, protection))

    def add_region(self, region: Region) -> None:
        start, end, protection = region.start, region.end, region.protection
        if region.mode[3] == "s" and "mw" in region.flags:
            raise Unfit(f"a preloaded module has mapped {region.name} as shared memory")
        if region.name.startswith(("[vvar", "[vdso")):
            self.add(MOVE_VDSO, start, end, 0)
        elif region.name == "[stack]":
            below = max(other.end for other in self.regions if other.end <= start)
            self.add(KEEP_FREE, max(below, start - STACK_ROOM), start, 0)
            self.add(ALLOCATE_STACK, start, end, protection)
            self.add(COPY, self.stack // PAGE * PAGE, end, protection)
        elif region.name == "[vsyscall]":
            pass
        elif not protection:
            self.add(ALLOCATE, start, end, protection)
        elif region.has_file or region.name == "[heap]" or protection & READ_WRITE != READ_WRITE:
            self.add(MAP, start, end, protection)
        else:
            self.add_anonymous(region)

    def header(self, next_step: object) -> list[int]:
        with open(f"/proc/{self.pid}/stat") as file:
            stat = dict(enumerate(file.read().rpartition(")")[2].split(), 3))
        start_code, end_code, start_stack, start_data, end_data, start_brk = (
            int(stat[field]) for field in (26, 27, 28, 45, 46, 47)
        )
        brk = max([start_brk, *(region.end for region in self.regions if region.name == "[heap]")])
        vdso = sum(region.start for region in self.regions if region.name == "[vdso]")
        calls = [native.address_of("PyObject_CallObject"), native.address_of("PyErr_Print"), id(next_step)]
        layout = [start_code, end_code, start_data, end_data, start_brk, brk, start_stack]
        return [VERSION, len(self.steps), native.thread, self.stack, vdso, *calls, *layout]

    def write(self, output: BinaryIO, next_step: object) -> None:
        words = self.header(next_step)
        table_size = offset = -(-8 * (len(words) + 5 * len(self.steps)) // PAGE) * PAGE
        for step in self.steps:
            has_contents = step[0] in (MAP, COPY)
            words += [*step, offset * has_contents]
            offset += step[2] * has_contents
        output.write(struct.pack(f"{len(words)}Q", *words).ljust(table_size, b"\0"))
        for action, start, size, _ in self.steps:
            places = range(start, start + size, CHUNK) if action in (MAP, COPY) else ()
            output.writelines(self.read(at, min(CHUNK, start + size - at)) for at in places)
