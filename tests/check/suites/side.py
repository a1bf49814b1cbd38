"""Joins the two ends of the link in one process, for the property tests and the fuzzer."""

import os
import sys
import types
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "share/languages/python"))

from apart.client import Client
from apart.codec import decode, encode
from apart.kinds import KINDS
from apart.link import Broken
from apart.peer import Peer

__all__ = ["KINDS", "Broken", "decode", "encode", "receiver", "sender"]


def sender():
    """The program's end, as far as it is needed to write messages."""
    return Peer(None, parity=1)


def receiver():
    """The tests' end. Whatever it asks while it reads a message, it finds that the program has ended."""

    def ended(*_):
        raise Broken("it has ended")

    program = types.SimpleNamespace(tops={"m"}, path=os.path.abspath("m.py"))
    suite = types.SimpleNamespace(program=program, sources={}, files=[], words={"json"}, text="")
    return Client(types.SimpleNamespace(send=ended, receive=ended), suite)
