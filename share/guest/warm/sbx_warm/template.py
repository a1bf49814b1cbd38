"""Prepares the interpreter, and makes sure that a copy of it can stand in for a cold one."""

from __future__ import annotations

import gc
import os
import sys
from functools import partial
from importlib.util import find_spec
from signal import SIGKILL, SIGSTOP

from . import Unfit
from .compiling import compile_tree
from .ending import Ending
from .files import Files
from .hiding import Hidden
from .native import Process, after_fork_in_parent, before_fork, fork_process, raise_signal
from .program import Program, read_command_line
from .snapshot import Snapshot
from .tracing import Tracer, machinery

# These cost a program nothing unless it imports them. hashlib would, since OpenSSL tidies up at each exit.
COMMON = """__future__ abc array ast bisect collections collections.abc contextlib copy dataclasses datetime
decimal enum fractions functools heapq itertools json linecache math operator random re runpy statistics
string traceback typing"""


def import_all(names: list[str]) -> None:
    for name in COMMON.split():
        if find_spec(name):
            __import__(name)
    for name in names:
        if name[0] == "/":
            compile_tree(name)
        elif name[0] != "?" or find_spec(name[1:]):
            try:
                __import__(name.lstrip("?"))
            except BaseException as error:  # noqa: BLE001
                raise Unfit(f"cannot preload {name.lstrip('?')}: {type(error).__name__}: {error}") from None
    # pytest imports these only as it runs.
    if plugins := getattr(sys.modules.get("_pytest.config"), "default_plugins", None):
        for name in "pdb", *(f"_pytest.{plugin}" for plugin in plugins):
            __import__(name)


def import_silently(names: list[str]) -> None:
    """A cold program would print what its imports print, and a warm one could not."""
    printed = os.open(os.path.join(os.path.dirname(__file__), "printed"), os.O_RDWR | os.O_CREAT)
    streams = [os.dup(1), os.dup(2)]
    try:
        for number in 1, 2:
            os.dup2(printed, number)
        import_all(names)
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        for number, stream in enumerate(streams, 1):
            os.dup2(stream, number)
            os.close(stream)
    text = os.pread(printed, 200, 0)
    os.close(printed)
    if text:
        raise Unfit(f"a preloaded module printed: {text.decode(errors='replace')}")


def require_nothing_running(child: int) -> None:
    """Libraries such as OpenBLAS end their threads at a fork, and jemalloc can do without its own."""
    for task in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
        try:
            with open(f"/proc/self/task/{task}/stat") as file:
                name, _, rest = file.read().partition("(")[2].rpartition(")")
        except OSError:
            continue
        is_exiting = int(rest.split()[6]) & 4
        if name != "jemalloc_bg_thd" and not is_exiting:
            raise Unfit("a preloaded module has left a thread running")
    if set(filter(str.isdigit, os.listdir("/proc"))) != {"1", str(os.getpid()), str(child)}:
        raise Unfit("a preloaded module has left a process running")
    for number in set(os.listdir(f"/proc/{child}/fd")) - {"0", "1", "2"}:
        raise Unfit(f"a preloaded module has left {os.readlink(f'/proc/{child}/fd/{number}')} open")


def write_snapshot(child: int, next_step: object) -> None:
    if not os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1]):
        raise Unfit("the interpreter did not survive a fork")
    require_nothing_running(child)
    with open(1, "wb", closefd=False) as output:
        Snapshot(child).write(output, next_step)
    os.kill(child, SIGKILL)
    os.waitpid(child, 0)


def renew_main() -> None:
    """Our own frames keep the old module's variables alive, which would keep the program's too."""
    old, new = vars(sys.modules["__main__"]), type(sys)("__main__")
    vars(new).update({name: old[name] for name in ("__annotations__", "__builtins__") if name in old})
    new.__loader__ = machinery.BuiltinImporter
    sys.modules["__main__"] = new


def fork(tracer: Tracer, cold: set[str], adds_directory: bool) -> None:
    """Returns only in the child."""
    if os.uname().machine != "x86_64" or sys.maxsize < 1 << 32:
        raise Unfit("--warm needs x86-64")
    if sys.flags.inspect:
        raise Unfit("PYTHONINSPECT is set")
    ending, words, directory = Ending(), read_command_line(), os.getcwd()
    renew_main()
    import_silently(sys.argv[1:])
    if os.getcwd() != directory:
        raise Unfit("a preloaded module has changed the directory")
    tracer.stop()
    for name in [name for name in sys.modules if name.partition(".")[0] == __package__]:
        del sys.modules[name]
    hidden, process = Hidden(tracer.needs, cold, sys.argv[1:]), Process()
    program = Program(
        len(words) - len(sys.argv), adds_directory, process, hidden, Files(words[0], hidden), ending
    )
    if strays := sys.modules.keys() - cold:
        raise Unfit(f"{min(strays)} cannot be kept out of sys.modules")
    next_step = program.steps().__next__
    ending.keep(hidden, next_step)
    gc.collect()
    # os.fork() would warn of threads that the fork itself ends. Each copy runs the hooks of a child.
    before_fork()
    child = fork_process()
    if child < 0:
        raise Unfit("the interpreter cannot fork; raise --procs")
    if child:
        after_fork_in_parent()
        write_snapshot(child, next_step)
        os._exit(0)
    process.forked()
    # The collector would copy every page that it looks at.
    gc.freeze()


def prepare(tracer: Tracer, cold: set[str], adds_directory: bool) -> None:
    try:
        fork(tracer, cold, adds_directory)
    except Exception as error:  # noqa: BLE001
        os.write(2, (str(error) if isinstance(error, Unfit) else repr(error)).encode(errors="replace"))
        os._exit(1)
    # The child stops in a hook that is all C, when the exception has ended every Python frame.
    sys.excepthook = partial(raise_signal, SIGSTOP)
    raise Unfit
