"""One sandbox, beside bubblewrap and runc."""

import json
import os
import shlex
import time
from pathlib import Path

from measure import BWRAP, medians, ratio, report, sh


def bench_exec():
    sh("sbx-create -s box")
    ratio("exec / one-shot bubblewrap", *medians("sbx-exec -s box -- true", f"{BWRAP} true"), 0.4)
    python = "python3 -c pass"
    ratio("exec of Python / bare Python", *medians(f"sbx-exec -s box -- {python}", python), 1.25)


def bench_eval():
    sh("sbx-create -s cells && sbx-eval -s cells 'n = 0'")
    ratio("a cell / bare Python", *medians("sbx-eval -s cells 'n += 1; n'", "python3 -c pass"), 0.3)
    # The count shows that every cell ran, in one interpreter.
    assert int(sh("sbx-eval -s cells --raw n")) >= 300


def make_runc_bundle(bundle="bundle", root=None):
    """Returns a command that runs `true` in this root, or else in the host's /usr."""
    for directory in "usr", "proc", "dev", "sys":
        Path(bundle, "rootfs", directory).mkdir(parents=True)
    for link in "bin", "lib", "lib64":
        Path(bundle, "rootfs", link).symlink_to(f"usr/{link}")
    sh(f"runc spec --bundle {bundle}" + (" --rootless" if os.geteuid() else ""))
    config = json.loads(Path(bundle, "config.json").read_text())
    config["process"].update(terminal=False, args=["true"])
    if root:
        config["root"]["path"] = root
    else:
        config["mounts"].append({"destination": "/usr", "source": "/usr", "options": ["rbind", "ro"]})
    # Relative, so that runc's cgroup lies beneath our own.
    config["linux"]["cgroupsPath"] = "" if os.geteuid() else f"bench-{os.getpid()}"
    Path(bundle, "config.json").write_text(json.dumps(config))
    return f"runc --root {shlex.quote(os.path.abspath('runc'))} run --bundle {bundle} bench"


def bench_new():
    new = "sbx-exec --new -- true"
    ratio("create, run and delete / one-shot bubblewrap", *medians(new, f"{BWRAP} true"), 0.85)
    ratio("create, run and delete / runc run", *medians(new, make_runc_bundle(), runs=10), 0.2)


def bench_setup():
    setup = "--setup 'for n in $(seq 1024); do head -c 1M /dev/zero >$n; done'"
    sh(f"sbx-create -s made {setup} 2>/dev/null")
    creates = f"sbx-create -s made {setup}", "sbx-create -s made"
    times = medians(*creates, options=["--prepare", "sbx-delete -s made"])
    ratio("create from a 1 GiB setup / plain create", *times, 2.0)


def used_megabytes():
    """The whole machine's, since most of a sandbox is kernel objects that no process is charged for."""
    time.sleep(3)
    fields = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    parts = "AnonPages:", "Shmem:", "Slab:", "KernelStack:", "PageTables:", "Percpu:"
    return sum(int(fields[part]) for part in parts) * 1024 / 1e6


def bench_idle():
    sh("sbx-create -s idle")
    commands = "sbx-exec -s idle -- true", "true"
    alone = medians(*commands)
    before = used_megabytes()
    sh("sbx-create --label idle=1", input="{}" * 1000)
    report("memory of each of 1,000 idle sandboxes", (used_megabytes() - before) / 1000, 0.6, "MB", "")
    crowded = medians(*commands)
    # Each is scaled by a bare `true` of the same moment, and the target allows for noise.
    detail = f"{crowded[0]:.2f} ms / {alone[0]:.2f} ms"
    report("exec among them / exec alone", crowded[0] / crowded[1] / (alone[0] / alone[1]), 1.1, "x", detail)
