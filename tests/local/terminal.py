"""Drives sbx-exec --tty through a real pty, for terminal.bats. The sandbox is "box".

usage: terminal.py FUNCTION
"""

import fcntl
import os
import select
import signal
import subprocess
import sys
import termios
import threading
import time

TTY = ["sbx-exec", "--tty", "-s", "box"]
PROMPT = "user@sandbox:/workspace$ "
# A program that takes over the screen, and that no key can end.
STUCK = r"stty raw -echo; printf '\033[?1049h\033[?25l\033[?1000;1006hstuck'; exec sleep 600"
UNDONE = b"\033[?1049l\033[?1l\033[?7h\033[?25h\033[?9l\033[?1000l"


def guest(line):
    return subprocess.run(["sbx-exec", "-s", "box", "--raw", "-c", line], check=False).returncode == 0


def eventually(condition):
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Terminal:
    """The user's terminal, with a command running on it."""

    def __init__(self, *command):
        self.master, self.slave = os.openpty()
        self.resize(30, 100)
        modes = termios.tcgetattr(self.slave)
        modes[6][termios.VERASE] = b"\b"
        termios.tcsetattr(self.slave, termios.TCSANOW, modes)
        self.modes = termios.tcgetattr(self.slave)
        self.unread = b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "env", "--default-signal", "TERM=xterm", "PS1=host> ", *command],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
        )

    def resize(self, rows, columns):
        size = rows.to_bytes(2, sys.byteorder) + columns.to_bytes(2, sys.byteorder)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, size + bytes(4))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def read(self, seconds):
        ready = select.select([self.master], [], [], seconds)[0]
        self.unread = self.unread[-(1 << 20) :] + (os.read(self.master, 1 << 16) if ready else b"")
        return ready

    def shows(self, text):
        """Waits for the text, and returns what came before it."""
        text = text if isinstance(text, bytes) else text.encode()
        deadline = time.monotonic() + 40
        while text not in self.unread:
            assert time.monotonic() < deadline, (text, self.unread[-2000:])
            self.read(1)
        before, _, self.unread = self.unread.partition(text)
        return before

    def is_as_before(self):
        return termios.tcgetattr(self.slave) == self.modes

    def ends(self, status):
        deadline = time.monotonic() + 40
        while self.process.poll() is None:
            assert time.monotonic() < deadline, self.unread[-2000:]
            self.read(0.01)
        assert self.process.returncode == status, (self.process.returncode, self.unread[-2000:])
        assert self.is_as_before()


def stuck(*options):
    terminal = Terminal(*TTY, *options, "-c", STUCK)
    terminal.shows("stuck")
    assert not terminal.is_as_before()
    return terminal


def nothing_sleeps():
    return not guest("grep -qsx sleep /proc/[0-9]*/comm")


def shell():
    terminal = Terminal(*TTY)
    terminal.shows(PROMPT)
    terminal.type("echo $TERM $(tty) $(stty size) $(stty -a | grep -o ' erase = ..')\r")
    terminal.shows("xterm /dev/pts/0 30 100 erase = ^H\r\n")
    terminal.type("sh -c 'echo $((6 * 7)); exec sleep 600'\r")
    terminal.shows("42\r\n")
    terminal.type("\x1a")
    terminal.shows("Stopped")
    terminal.type("fg\r")
    eventually(lambda: guest("grep -qs '(sleep) S' /proc/[0-9]*/stat"))
    terminal.type("\x03")
    terminal.shows("^C")
    terminal.shows(PROMPT)
    terminal.type("echo status $?; exit 7\r")
    terminal.shows("status 130")
    terminal.ends(7)


def window():
    terminal = Terminal(*TTY, "-c", "trap 'stty size; exit 0' WINCH; echo ready; sleep 600 & wait")
    terminal.shows("ready")
    terminal.resize(41, 300)
    terminal.shows("41 300")
    terminal.ends(0)


def every_byte():
    terminal = Terminal(*TTY, "-c", "stty raw -echo; printf ready; head -c 256")
    assert terminal.shows("ready") == b""
    os.write(terminal.master, bytes(range(256)))
    assert terminal.shows(bytes(range(256))) == b""
    terminal.ends(0)


def modes():
    terminal = Terminal(*TTY, "printf", "plain")
    assert terminal.shows("plain") == b""
    terminal.ends(0)
    assert not terminal.read(0) and not terminal.unread
    # Terminals take each of these as the code that turns on reports of the mouse.
    for code in r"\033[?10\r00h", r"\302\233?1000h":
        terminal = Terminal(*TTY, "printf", code)
        assert b"1049" not in terminal.shows("\033[?1000l")
        for reset in "\033[?2048l", "\033[>4m", "\033[=0u", "\033[r", "\033(B", "\033[m":
            terminal.shows(reset)
        terminal.ends(0)


def slow_terminal():
    terminal = stuck()
    termios.tcflow(terminal.slave, termios.TCOOFF)
    guest("kill -9 -1")
    time.sleep(0.8)
    termios.tcflow(terminal.slave, termios.TCOON)
    terminal.shows(UNDONE)
    terminal.ends(137)


def apart():
    terminal = Terminal(*TTY, "-c", "stty -echo; stat -Lc '%d' /dev/stdin; ls /proc/self/fd /dev/pts | xargs")
    assert int(terminal.shows("\r\n")) != os.fstat(terminal.slave).st_dev
    terminal.shows("/dev/pts: 0 ptmx /proc/self/fd: 0 1 2 3\r\n")
    terminal.ends(0)


def signals():
    for name in "HUP", "INT", "TERM", "QUIT", "USR1", "ALRM", "RTMAX":
        terminal, number = stuck(), getattr(signal, f"SIG{name}")
        terminal.process.send_signal(number)
        terminal.shows(UNDONE)
        terminal.ends(-number)
        eventually(nothing_sleeps)


def endings():
    terminal = Terminal(*TTY, "--timeout", "0.2", "sleep", "600")
    terminal.shows("killed at its --timeout\r\n")
    terminal.ends(124)
    Terminal(*TTY, "no-such-program").ends(127)
    Terminal(*TTY, "-c", "kill -9 -1; kill -9 $$").ends(137)
    Terminal("sh", "-c", 'exec "$@" >/dev/full', "-", *TTY, "-c", STUCK).ends(125)
    terminal = stuck()
    subprocess.run(["sbx-delete", "-s", "box"], check=True)
    terminal.shows(UNDONE)
    terminal.shows("expired or was deleted; see --ttl\r\n")
    terminal.ends(125)


def tilde():
    terminal = Terminal(*TTY, "-c", "stty -echo; echo ready; head -n 3 | xargs")
    terminal.shows("ready")
    terminal.type("~~.\r~a\rb~.\r")
    terminal.shows("~. ~a b~.\r\n")
    terminal.ends(0)
    terminal = stuck()
    threading.Thread(target=terminal.type, args=["x" * (5 << 20) + "\r~."], daemon=True).start()
    terminal.shows(UNDONE)
    terminal.ends(129)
    assert nothing_sleeps()


def suspend():
    # Unlike bash, this shell does not put the terminal's modes back itself.
    terminal = Terminal("dash", "-i")
    terminal.shows("host> ")
    terminal.type(" ".join(TTY) + " -c 'printf \"\\033[?25l\"; while read line; do stty size; done'\r")
    terminal.shows("\033[?25l")
    job = os.tcgetpgrp(terminal.master)
    for rows, stop in enumerate([lambda: terminal.type("~\x1a"), lambda: os.kill(job, signal.SIGTSTP)], 50):
        stop()
        terminal.shows("\033[?25h")
        terminal.shows("host> ")
        assert terminal.is_as_before()
        terminal.resize(rows, 60)
        terminal.type("fg\r")
        terminal.shows("\033[?25l")
        eventually(lambda: not terminal.is_as_before())
        terminal.type("\r")
        terminal.shows(f"{rows} 60")
    terminal.type("~\x1a")
    terminal.shows("host> ")
    terminal.type("bg; echo $((6 * 7))\r")
    terminal.shows("42")
    assert terminal.is_as_before()
    terminal.type("fg; exit\r")
    eventually(lambda: not terminal.is_as_before())
    terminal.type("\x04")
    terminal.ends(0)


def inside_a_script():
    terminal = Terminal("dash", "-i")
    terminal.shows("host> ")
    terminal.type(f"sh -c '{' '.join(TTY)}; true'\r")
    terminal.shows(PROMPT)
    job = os.tcgetpgrp(terminal.master)
    terminal.type("~\x1a")
    terminal.shows("host> ")
    assert terminal.is_as_before()
    terminal.type("fg\r")
    eventually(lambda: not terminal.is_as_before())
    os.kill(job, signal.SIGKILL)
    terminal.shows("host> ")
    os.killpg(job, signal.SIGTERM)
    eventually(terminal.is_as_before)
    terminal.type("exit 0\r")
    terminal.ends(0)


def flood():
    terminal = Terminal(*TTY, "yes")
    terminal.shows("y\r\n")
    # Nobody reads now. The guest must be made to wait, and the sandbox must go on serving others.
    waits = "p=$(pgrep -x yes); a=$(grep wchar /proc/$p/io); sleep 0.1; grep -qx \"$a\" /proc/$p/io"
    eventually(lambda: guest(waits))
    terminal.type("\x03")
    terminal.ends(130)
    Terminal(*TTY, "-c", "trap '' HUP; yes & sleep 0.05; exit 3").ends(3)


def piped_record():
    terminal = Terminal("sh", "-c", "sbx-list | sbx-exec --tty")
    terminal.shows(PROMPT)
    terminal.type("exit 5\r")
    terminal.ends(5)


globals()[sys.argv[1]]()
