"""Keeps the process PID from finishing its exit, as a lock that it waited for would."""

import ctypes
import signal
import sys

PTRACE_SEIZE, PTRACE_O_TRACEEXIT = 0x4206, 0x40

if ctypes.CDLL(None).ptrace(*map(ctypes.c_long, (PTRACE_SEIZE, int(sys.argv[1]), 0, PTRACE_O_TRACEEXIT))):
    sys.exit("cannot trace it")
print("held", flush=True)
signal.pause()
