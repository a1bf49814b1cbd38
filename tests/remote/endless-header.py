"""Prints the header of a sparse file in GNU tar's format, whose map goes on for 40 MB."""

import sys
import tarfile

STRETCH = b"%011o\0" % 1 * 2  # an offset and a length
member = tarfile.TarInfo("./file")
member.type = tarfile.GNUTYPE_SPARSE
header = bytearray(member.tobuf(tarfile.GNU_FORMAT))
header[386:483] = STRETCH * 4 + b"\1"  # the last byte says that the map goes on
header[148:156] = b" " * 8
header[148:155] = b"%06o\0" % sum(header)
more = (STRETCH * 21 + b"\1").ljust(512, b"\0")
sys.stdout.buffer.write(header + more * 80000)
