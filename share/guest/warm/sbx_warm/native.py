"""The C library, Python's C API, and what the kernel keeps for a process outside its memory."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import c_char_p, c_int, c_long, c_void_p, py_object

from . import Unfit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These numbers are those of x86-64.
SIGACTION, SIGPROCMASK, SIGALTSTACK, PRCTL = 13, 14, 131, 157
SET_TID_ADDRESS, SET_ROBUST_LIST, GET_ROBUST_LIST = 218, 273, 274
PR_GET_TID_ADDRESS, SIG_SETMASK, RSEQ_UNREGISTERED = 40, 2, -2

# Calls through this keep the interpreter's lock.
library = ctypes.PyDLL(None)


def function(name: str, result: Any, *arguments: Any) -> Any:
    found = library[name]
    found.restype, found.argtypes = result, arguments
    return found


def address_of(name: str) -> int:
    return ctypes.cast(library[name], c_void_p).value or 0


syscall = function("syscall", c_long, c_long, c_void_p, c_void_p, c_void_p, c_void_p)
fopen = function("fopen", c_void_p, c_char_p, c_char_p)
run_file = function("PyRun_SimpleFileExFlags", c_int, c_void_p, c_char_p, c_int, c_void_p)
run_string = function("PyRun_SimpleStringFlags", c_int, c_char_p, c_void_p)
leave_call = function("Py_LeaveRecursiveCall", None)
fork_process, before_fork = function("fork", c_int), function("PyOS_BeforeFork", None)
after_fork_in_parent = function("PyOS_AfterFork_Parent", None)
after_fork_in_child = function("PyOS_AfterFork_Child", None)
finalize_and_exit, exit_now = function("Py_Exit", None, c_int), function("exit", None, c_int)
at_c_exit = function("__cxa_atexit", c_int, c_void_p, c_void_p, c_void_p)
# This can stand in for sys.excepthook, whose three arguments it ignores.
raise_signal = function("raise", c_int, c_int, py_object, py_object, py_object)
stdin = c_void_p.in_dll(library, "stdin").value
thread: int = function("pthread_self", c_void_p)()
# These are the flags of -c, whose text has been decoded already: PyCF_IGNORE_COOKIE.
COMMAND_FLAGS = (c_int * 2)(0x800, sys.version_info.minor)
hold_for_ever = function("Py_IncRef", None, py_object)
execvp = function("execvp", c_int, c_char_p, c_void_p)
# Python 3.11 and earlier count calls of C towards the recursion limit. These are ours.
HIDDEN_CALLS, CALLS_PER_FUNCTION = 4, 1


def execute(words: list[bytes], variables: list[bytes]) -> None:
    """os.execvpe() would import a module."""
    argv, environment = ((c_char_p * (len(strings) + 1))(*strings) for strings in (words, variables))
    c_void_p.in_dll(library, "environ").value = ctypes.addressof(environment)
    execvp(words[0], argv)


def fetch(size: int, number: int, *arguments: int | None) -> bytes:
    """Makes a system call that fills in the argument which is None here."""
    room = ctypes.create_string_buffer(size)
    if syscall(number, *(room if each is None else each for each in arguments)) < 0:
        raise Unfit(f"the kernel refused system call {number}")
    return room.raw


def number_from(data: bytes) -> int:
    return int.from_bytes(data, "little")


def thread_words() -> list[int]:
    with open("/proc/self/mem", "rb", 0) as memory:
        return memoryview(os.pread(memory.fileno(), 1024, thread)).cast("i").tolist()


class Process:
    """Is made before the fork. The child then calls forked(), and each copy of it calls restore()."""

    def __init__(self) -> None:
        actions = {number: fetch(32, SIGACTION, number, 0, None, 8) for number in range(1, 65)}
        self.calls: list[tuple[object, ...]] = [
            *((SIGACTION, number, action, 0, 8) for number, action in actions.items() if any(action[:8])),
            (SIGPROCMASK, SIG_SETMASK, fetch(8, SIGPROCMASK, 0, 0, None, 8), 0, 8),
            (SIGALTSTACK, fetch(24, SIGALTSTACK, 0, None, 0, 0), 0, 0, 0),
        ]
        self.id_places = {index for index, word in enumerate(thread_words()) if word == os.getpid()}

    def forked(self) -> None:
        # The C library keeps the thread's id in the one place that the fork has changed to match.
        words = thread_words()
        [place] = [index for index in self.id_places if index < len(words) and words[index] == os.getpid()]
        self.thread_id = c_int.from_address(thread + 4 * place)
        size = c_long()
        robust_list = number_from(fetch(8, GET_ROBUST_LIST, 0, None, ctypes.addressof(size), 0))
        self.calls += [
            (SET_ROBUST_LIST, robust_list, size.value, 0, 0),
            (SET_TID_ADDRESS, number_from(fetch(8, PRCTL, PR_GET_TID_ADDRESS, None, 0, 0)), 0, 0, 0),
        ]
        has_rseq = hasattr(library, "__rseq_offset")
        self.cpu = (
            c_int.from_address(thread + c_long.in_dll(library, "__rseq_offset").value + 4)
            if has_rseq
            else c_int()
        )

    def restore(self) -> None:
        self.thread_id.value = os.getpid()
        # The kernel will not update this, so glibc must ask it for the CPU's number.
        self.cpu.value = RSEQ_UNREGISTERED
        for call in self.calls:
            syscall(*call)
