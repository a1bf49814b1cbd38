"""Runs in each copy of the snapshot, and does what Python's own main() does after its start."""

from __future__ import annotations

import os
import runpy
import sys
from functools import partial
from stat import S_ISREG

from . import native
from .ending import Ending
from .files import Files
from .hiding import Hidden

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import NoReturn

# lib/local/forkserver/forkserver.h and lib/wire/wire.h have these too.
REPORT, WARM_MARK = 4, b"w"
LAST_ERROR = ("last_exc", "last_type", "last_value", "last_traceback")


def read_strings(path: str) -> list[bytes]:
    file, data = os.open(path, os.O_RDONLY), b""
    while chunk := os.read(file, 65536):
        data += chunk
    os.close(file)
    return data.split(b"\0")[:-1]


def read_command_line() -> list[str]:
    return [os.fsdecode(word) for word in read_strings("/proc/self/cmdline")]


def run_cold() -> NoReturn:
    os.close(REPORT)
    native.execute(read_strings("/proc/self/cmdline"), read_strings("/proc/self/environ"))
    os._exit(127)


def is_plain_script(path: str) -> bool:
    """Python has its own ways with a directory, an archive, bytecode, and a file that it cannot read."""
    if not os.access(path, os.R_OK) or not S_ISREG(os.stat(path).st_mode):
        return False
    file = os.open(path, os.O_RDONLY)
    # An archive's directory is within its last 64 KiB.
    tail = os.pread(file, 66000, max(0, os.fstat(file).st_size - 66000))
    os.close(file)
    return b"PK\5\6" not in tail and not path.endswith(".pyc")


class Program:
    def __init__(
        self,
        skipped: int,
        adds_directory: bool,
        process: native.Process,
        hidden: Hidden,
        files: Files,
        ending: Ending,
    ) -> None:
        self.skipped, self.adds_directory, self.process = skipped, adds_directory, process
        self.modules, self.files, self.ending = hidden.modules, files, ending
        self.hidden, self.excepthook = hidden, sys.excepthook

    def renew_secrets(self) -> None:
        """The hooks of a fork have seeded `random`. These modules have no such hook, or go by the pid."""
        if numpy := self.modules.get("numpy.random"):
            numpy.seed()
        if ssl := self.modules.get("_ssl"):
            ssl.RAND_add(os.urandom(32), 32)
        if tempfile := self.modules.get("tempfile"):
            vars(tempfile)["_name_sequence"] = None
        if processes := self.modules.get("multiprocessing.process"):
            processes.current_process().authkey = os.urandom(32)
            vars(processes)["ORIGINAL_DIR"] = os.getcwd()

    def command_runner(self, text: str) -> partial[object]:
        """An exception from here makes the command run cold."""
        if sys.version_info < (3, 13):
            return partial(native.run_string, text.encode(), native.COMMAND_FLAGS)
        # Later versions show the text in tracebacks. They also take away an indent, which fails here.
        code = compile(text, "<string>", "exec", dont_inherit=True)
        self.hidden.reveal(self.hidden.closure("linecache"))
        linecache = vars(sys.modules["linecache"])
        linecache["_register_code"](
            code if "_interactive_cache" in linecache else "<string>", text, "<string>"
        )
        return partial(exec, code, vars(sys.modules["__main__"]))

    def choose(self, words: list[str]) -> tuple[list[str], str, partial[object]] | None:
        """Returns sys.argv, the start of sys.path, and what runs the program."""
        first = words[0] if words else ""
        if first == "-c":
            return ["-c", *words[2:]], "", self.command_runner(words[1] + "\n")
        if first == "-m":
            return ["-m", *words[2:]], os.getcwd(), partial(vars(runpy)["_run_module_as_main"], words[1])
        if first == "-" or not words:
            return words or [""], "", partial(native.run_file, native.stdin, b"<stdin>", 0, None)
        if not is_plain_script(first):
            return None
        path = os.fsencode(os.path.join(os.getcwd(), first) if first[0] != "/" else first)
        run = partial(native.run_file, native.fopen(path, b"rbe"), path, 1, None)
        return words, os.path.dirname(os.path.realpath(first)), run

    def begin(self) -> partial[object]:
        words = read_command_line()
        chosen = self.choose(words[self.skipped :])
        if not chosen or not self.files.are_as_they_were(chosen[1] if self.adds_directory else None):
            run_cold()
        sys.argv[:], directory, run = chosen
        sys.path[:0] = [directory] * self.adds_directory
        getattr(sys, "orig_argv", [])[:] = words
        if sys.argv[0] == "-m":
            self.hidden.reveal(self.hidden.closure("runpy"))
        self.renew_secrets()
        self.ending.begin()
        os.write(REPORT, WARM_MARK)
        os.close(REPORT)
        return run

    def steps(self) -> Iterator[Callable[[], object]]:
        """resume.c calls each step, and prints any exception from it as Python would."""
        self.process.restore()
        native.after_fork_in_child()
        sys.excepthook = self.excepthook
        # The template's frames must outlive this, because the calls beneath us never return.
        self.stopped_by = [vars(sys).pop(name, None) for name in LAST_ERROR]
        try:
            run = self.begin()
        except Exception:  # noqa: BLE001
            run_cold()
        results: list[object] = []
        for _ in range(native.HIDDEN_CALLS + (sys.argv[0] != "-m") * native.CALLS_PER_FUNCTION):
            native.leave_call()
        yield partial(results.extend, map(partial.__call__, [run]))
        del run
        # An exception leaves no result, unless Python has printed it and returned -1.
        yield self.ending.after(results != [] and results.pop() != -1)
