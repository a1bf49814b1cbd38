"""Faults on demand: a queue of planned ones, and chaos."""

import random
import threading
import time

from .messages import Refusal, Reply

CHAOS = ("429", "500", "500-after", "drop", "drop-after", "slow")
# The provider's handler acts these out, so they wait for an op that has such a handler.
ACTED = {"cut": {"run"}, "ignore-network": {"create"}, "fail-start": {"create", "snapshot"}}
ACTED |= {"cold": {"get_snapshot"}, "suspended": {"get_snapshot"}}  # on Lizard
KINDS = {*CHAOS, *ACTED, "drop-slow", "held", "credit", "quota", "redirect", "answer"}
LONGEST_HOLD = 60


class Faults:
    def __init__(self):
        self.planned = []
        self.random, self.rate = random.Random(), 0
        self.count = 0
        self.lock = threading.Lock()

    def plan(self, fault):
        with self.lock:
            defaults = {"op": "*", "times": 1, "skip": 0, "seconds": 0, "released": threading.Event()}
            self.planned.append(defaults | fault)

    def release(self):
        for fault in self.planned:
            fault["released"].set()

    def start_chaos(self, seed, rate):
        self.random, self.rate = random.Random(seed), rate

    def draw(self, op):
        with self.lock:
            fault = self.next_planned(op) or self.by_chance()
            self.count += bool(fault)
            return fault

    def next_planned(self, op):
        for fault in self.planned:
            if fault["times"] and fault["op"] in (op, "*") and op in ACTED.get(fault["kind"], {op}):
                if fault["skip"]:
                    fault["skip"] -= 1
                    continue
                fault["times"] -= 1
                return fault
        return None

    def by_chance(self):
        if self.random.random() >= self.rate:
            return None
        kind = self.random.choice(CHAOS)
        return {"kind": kind, "seconds": self.random.uniform(0, 0.2) if kind == "slow" else 0}


def suffer(fault, service, request, carry_out, hang_up):
    """Gives the reply to a request that met this fault, or None if the connection is to be dropped."""
    kind, seconds = fault["kind"], fault["seconds"]
    if kind == "drop-slow":
        hang_up()
    if kind in ("slow", "drop-slow"):
        time.sleep(seconds)
    if kind == "held":
        fault["released"].wait(LONGEST_HOLD)
    if kind in ("500-after", "drop-after", "drop-slow"):
        carry_out()
    match kind:
        case "drop" | "drop-after" | "drop-slow":
            return None
        case "500" | "500-after":
            return service.error(request, Refusal(500, "Internal server error"))
        case "429":
            return service.error(request, service.limited(request, seconds))
        case "credit":
            return service.error(request, service.no_credit())
        case "quota":
            return service.error(request, service.over_quota())
        case "answer":
            return Reply(fault["body"].encode(), fault["status"])
        case "redirect":
            return Reply(b"", 307, {"Location": fault.get("location", "/")})
    request.fault = kind
    return carry_out()
