"""Starts the samples' sandboxes, keeps them alive for as long as Python is, and ends them."""

import re
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from threading import Event, Thread

from pydantic import BaseModel

from .._options import flags
from .._tools import Record, SbxError, checked, run, run_for_all
from ._config import load

# A name marks a sandbox as ours, because not every backend has labels.
OUR_NAME = re.compile("inspect-[0-9a-f]{24}")
DEFAULT_TTL = "30m"

# For the id of each sandbox that this process has, the event that stops its renewal.
_renewing: dict[str, Event] = {}


def prepare(config: BaseModel | str | None) -> None:
    """Fetches the image and runs the setup, so that a mistake in them shows once and early."""
    options, directory = load(config)
    checked(run("sbx-create", {}, "--probe", *flags(options), cwd=directory))


def start(config: BaseModel | str | None) -> Record:
    """Returns the handle of a new sandbox."""
    options, directory = load(config)
    options["name"] = f"inspect-{secrets.token_hex(12)}"
    ttl = options["ttl"] = options.get("ttl") or DEFAULT_TTL
    handle: Record = checked(run("sbx-create", {}, *flags(options), cwd=directory))["sandbox"]
    stop = _renewing[handle["id"]] = Event()
    Thread(target=_renew, args=(handle, ttl, stop), daemon=True).start()
    return handle


def _renew(handle: Record, ttl: str | float, stop: Event) -> None:
    """A sample may take any time, yet a killed evaluation must not leave its sandboxes for long."""
    expiry = handle.get("expires_at")
    lifetime = (datetime.fromisoformat(expiry) - datetime.now(UTC)).total_seconds() if expiry else 0
    while not stop.wait(max(lifetime / 4, 0.5) if expiry else 15):
        with suppress(SbxError):
            answer = run("sbx-extend", {"sandbox": handle["id"]}, f"--ttl={ttl}")
            if answer.get("error", {}).get("code") == "sandbox_not_found":
                return


def release(id: str) -> None:
    """Leaves the sandbox to end when its time is up."""
    if stop := _renewing.pop(id, None):
        stop.set()


def end(ids: list[str]) -> None:
    """Tries them all, and then raises the first failure."""
    for id in ids:
        release(id)
    for answer in [run("sbx-delete", {"sandbox": id}) for id in ids]:
        checked(answer)


def held() -> list[str]:
    """The sandboxes that this process has started and not released."""
    return list(_renewing)


def listed() -> list[str]:
    """The sandboxes of any evaluation on the backend of SBX_BACKEND."""
    handles = [checked(record)["sandbox"] for record in run_for_all("sbx-list")]
    return [
        handle["id"]
        for handle in handles
        if OUR_NAME.fullmatch(handle.get("name") or handle["id"].partition(":")[2])
    ]
