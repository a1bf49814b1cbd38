"""usage: memory.py PID.  Prints the writable memory of a process that the test started."""

import sys
from pathlib import Path

LARGEST = 16 << 20  # AddressSanitizer reserves terabytes

process = Path("/proc", sys.argv[1])
with open(process / "mem", "rb", buffering=0) as memory:
    for line in (process / "maps").read_text().splitlines():
        span, rights = line.split()[:2]
        start, end = (int(address, 16) for address in span.split("-"))
        if rights.startswith("rw") and end - start <= LARGEST:
            memory.seek(start)
            sys.stdout.buffer.write(memory.read(end - start))
