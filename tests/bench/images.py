"""A container image of 1 GiB, beside runc and umoci."""

import os
import shutil
from pathlib import Path

from measure import medians, ratio, report, sh
from sandbox import make_runc_bundle

IMAGE = "--image oci:layout"
UMOCI = "umoci unpack --rootless --image layout unpacked"


def make_layout() -> None:
    """The host's `true`, and as much of the host's /usr as makes 1 GiB: real files, of real sizes."""
    program = ["/usr/bin/true", *sh("ldd /usr/bin/true | grep -o '/[^ ]*'").split()]
    files, size = [], 0
    for line in sh("find /usr/lib /usr/share -type f -readable -size -65M -printf '%s %p\\n' || true").splitlines():
        length, path = line.split(" ", 1)
        if size < 1 << 30:
            files.append(path)
            size += int(length)
    Path("tree").mkdir()
    sh("xargs cp --parents -t tree", input="\n".join(program))
    if size < 1 << 30:
        sh(f"head -c {(1 << 30) - size} /dev/urandom >tree/filler")
    sh("tar -cf layer.tar -C tree . && tar -rf layer.tar --transform='s|^/*|data/|S' -PT -", input="\n".join(files))
    sh("umoci init --layout layout && umoci new --image layout && umoci raw add-layer --image layout layer.tar")
    os.remove("layer.tar")


def timed(command: str) -> tuple[float, float, float]:
    """Returns the seconds that passed, the seconds of CPU, and the MiB of the largest process."""
    os.sync()
    sh(f"/usr/bin/time -f '%e %U %S %M' -o used {command} 2>/dev/null")
    passed, user, system, peak = map(float, Path("used").read_text().split())
    return passed, user + system, peak / 1024


def used_kilobytes() -> int:
    return int(sh('du -skc "$SBX_CACHE_DIR" "$SBX_STATE_DIR" | tail -n 1').split()[0])


def bench_image() -> None:
    make_layout()
    new = f"sbx-exec --new {IMAGE} -- true"
    # One run of each is enough, since each takes many seconds.
    (ours, our_cpu, our_peak), (theirs, their_cpu, their_peak) = timed(new), timed(UMOCI)
    detail = f"{ours:.1f} s / {theirs:.1f} s; CPU {our_cpu:.1f} s / {their_cpu:.1f} s"
    report("first use of a 1 GiB image / umoci unpack", ours / theirs, 1.2, "x", detail)
    report("its peak memory", our_peak, 64, "MiB", f"umoci: {their_peak:.0f} MiB")

    ratio("create, run and delete from it / plain", *medians(new, "sbx-exec --new -- true"), 1.3)
    runc = make_runc_bundle("image-bundle", os.path.abspath("unpacked/rootfs"))
    ratio("create, run and delete from it / runc run", *medians(new, runc, runs=10), 0.25)

    before = used_kilobytes()
    sh(f"sbx-create {IMAGE} --label image=1 | sbx-exec -- true", input="{}" * 10)
    # A handle of each is kept, as for any sandbox.
    with_image = used_kilobytes()
    sh("sbx-create --label image=1 | sbx-exec -- true", input="{}" * 10)
    plain = used_kilobytes() - with_image
    detail = f"{with_image - before} KiB - {plain} KiB"
    report("disk of ten sandboxes from it - ten plain", max(0, with_image - before - plain), 0, "KiB", detail)
    sh("sbx-list --label image=1 | sbx-delete && sbx-cache --images --prune")
    shutil.rmtree("unpacked")
