"""Runs in a guest: makes the named system calls, and prints each one's errno or "ok".

The arguments are chosen so that without the filter each call succeeds or fails in another way.
"""

import ctypes
import errno
import os
import platform
import sys

libc = ctypes.CDLL(None, use_errno=True)
NEW_USER = 0x10000000
WIDE_ONE = 1 | 1 << 32  # the kernel reads only the lower half
limit = (ctypes.c_ulong * 2)(8, 8)
mask = (ctypes.c_ulong * 16)(1)
zero = (ctypes.c_int * 32)()

# name: the numbers on x86-64 and arm64, and the arguments.
CALLS = {
    "unshare": (272, 97, NEW_USER),
    "clone": (56, 220, NEW_USER | 17, 0, 0, 0, 0),
    "clone3": (435, 435, 0, 0),
    "setns": (308, 268, -1, 0),
    "mount": (165, 40, 0, 0, 0, 0, 0),
    "keyctl": (250, 219, -1),
    "bpf": (321, 280, -1, 0, 0),
    "perf": (298, 241, 0, 0, -1, -1, -1),
    "io_uring": (425, 425, 0, 0),
    "userfaultfd": (323, 282, 1),
    "vsock": (41, 198, 40, 1, 0),
    "wide_vsock": (41, 198, 40 | 1 << 32, 1, 0),
    "netfilter": (41, 198, 16, 3, 12),
    "prlimit": (302, 261, 1, 7, limit, 0),
    "wide_prlimit": (302, 261, WIDE_ONE, 7, limit, 0),
    "nice": (141, 140, 0, 1, 19),
    "nice_all": (141, 140, 2, 0, 19),
    "affinity": (203, 122, 1, 128, mask),
    "idle": (144, 119, 1, 5, zero),
    "ionice": (251, 30, 1, 1, 3 << 13),
    "splice": (275, 76, -1, 0, -1, 0, 1, 0),
    "sendfile": (40, 71, -1, -1, 0, 1),
    "ptrace": (101, 117, 0x4206, 1, 0, 0),
}

pid = os.getpid()
for name in sys.argv[1:]:
    number = CALLS[name][platform.machine() == "aarch64"]
    arguments = [ctypes.c_long(a) if isinstance(a, int) else a for a in CALLS[name][2:]]
    failed = libc.syscall(number, *arguments) < 0
    if os.getpid() != pid:
        os._exit(0)
    print(name, errno.errorcode[ctypes.get_errno()] if failed else "ok")
