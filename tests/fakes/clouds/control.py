"""The calls under /_fake/ by which a test steers the fake. They need no key and are not logged.

GET  sandboxes   the live ones, as {id, name, request, seconds_left}
GET  snapshots   {id, name, state, sandbox} for each
GET  stats       {created, faults}: how many of each there have been
POST sandboxes   {count}: makes sandboxes that are someone else's, and gives their ids
POST expire      ends every sandbox now
POST fault       {op, kind, times, skip, seconds, location, status, body}: plans a fault; see faults.py
POST release     lets the requests go on that met the fault "held"
POST chaos       {seed, rate}: gives each later request that chance of a passing fault
"""

import time

from .faults import KINDS
from .messages import Refusal, Reply, checked
from .shapes import NATURAL

NUMBER = (int, float)
OPS = {"create", "get", "list", "extend", "delete", "run", "write", "read", "other", "*"}
OPS |= {"snapshot", "get_snapshot", "delete_snapshot"}
FAULT = {"op": OPS, "kind": KINDS, "times": NATURAL, "skip": NATURAL, "seconds": NUMBER, "location": str}
FAULT |= {"status": NATURAL, "body": str}  # of the fault "answer"


def describe(box):
    left = box.deadline - time.time() if box.deadline else None
    return {"id": box.id, "name": box.name, "request": box.request, "seconds_left": left}


def obey(request, service, faults):
    fleet = service.fleet
    match request.method, request.path.removeprefix("/_fake/"):
        case "GET", "sandboxes":
            return [describe(box) for box in fleet.live()]
        case "GET", "snapshots":
            snapshots = list(fleet.snapshots.values())
            return [{"id": s.id, "name": s.name, "state": s.state, "sandbox": s.source.id} for s in snapshots]
        case "GET", "stats":
            return {"created": fleet.created, "faults": faults.count}
        case "POST", "sandboxes":
            count = checked(request.body, {"count": NATURAL}, ["count"], "body")["count"]
            return [service.add_stranger() for _ in range(count)]
        case "POST", "expire":
            for box in fleet.live():
                fleet.end(box)
        case "POST", "fault":
            faults.plan(checked(request.body, FAULT, ["kind"], "body"))
        case "POST", "release":
            faults.release()
        case "POST", "chaos":
            chaos = checked(request.body, {"seed": int, "rate": NUMBER}, [], "body")
            faults.start_chaos(chaos.get("seed", 0), chaos.get("rate", 0.1))
        case _:
            raise Refusal(404, "no such control")
    return {}


def answer(request, service, faults):
    try:
        return Reply(obey(request, service, faults))
    except Refusal as refusal:
        return Reply({"error": refusal.message}, refusal.status)
