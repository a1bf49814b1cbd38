"""Seeded properties of the unpacker. Each takes a random generator; see helpers/property.bash."""

import gzip
import hashlib
import json
import os
import random
import stat
import subprocess
import sys
import tarfile
from pathlib import Path

sys.path[:0] = [os.path.dirname(__file__), os.path.join(os.path.dirname(__file__), "../helpers")]
import seeded
from layers import layer

OCI = "application/vnd.oci.image"
NAMES = ["a", "b", "c", "é d", "n" * 120]


def write_layout(layout: Path, layers: list[bytes]) -> None:
    def digest(data: bytes) -> str:
        return "sha256:" + hashlib.sha256(data).hexdigest()

    def blob(kind: str, data: bytes) -> dict[str, object]:
        (layout / "blobs" / digest(data).replace(":", "/")).write_bytes(data)
        return {"mediaType": f"{OCI}.{kind}", "digest": digest(data), "size": len(data)}

    (layout / "blobs/sha256").mkdir(parents=True)
    rootfs = {"type": "layers", "diff_ids": [digest(data) for data in layers]}
    config = {"os": "linux", "architecture": os.environ["ARCHITECTURE"], "rootfs": rootfs}
    manifest = {
        "schemaVersion": 2,
        "config": blob("config.v1+json", json.dumps(config).encode()),
        "layers": [blob("layer.v1.tar+gzip", gzip.compress(data)) for data in layers],
    }
    top = blob("manifest.v1+json", json.dumps(manifest).encode())
    top["annotations"] = {"org.opencontainers.image.ref.name": "latest"}
    (layout / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [top]}))
    (layout / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')


def unpack(layout: Path) -> Path | None:
    """Returns the image's root in the cache, or None if it was refused."""
    _, [record] = seeded.run(["sh", "-c", 'sbx-create --image "$0" | sbx-delete', f"oci:{layout}"], b"")
    assert record.get("error", {}).get("code") in (None, "invalid_image"), record
    digest = json.loads((layout / "index.json").read_text())["manifests"][0]["digest"]
    root = Path(os.environ["SBX_CACHE_DIR"], "image-v1", digest[7:], "root")
    assert root.exists() == ("error" not in record), record
    return root if root.exists() else None


def contents(root: Path) -> dict[str, tuple[object, ...]]:
    found: dict[str, tuple[object, ...]] = {}
    for directory, directories, files in os.walk(root):
        for path in (Path(directory, name) for name in directories + files):
            info = path.lstat()
            data = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            more = () if stat.S_ISDIR(info.st_mode) else (data, info.st_nlink, info.st_mtime_ns)
            found[str(path.relative_to(root))] = (oct(info.st_mode), *more)
    return found


def honest_layer(rng: random.Random, directory: str = "", depth: int = 0) -> list[str]:
    """A layer as a builder writes it: each name once, and each directory before its contents."""
    groups, files = [], []
    for name in rng.sample(NAMES, rng.randint(1, 4)):
        path, kind = directory + name, rng.random()
        if kind < 0.45 and depth < 3:
            groups.append([f"{path}/@{rng.choice(['755', '700', '1777'])}", *honest_layer(rng, f"{path}/", depth + 1)])
        elif kind < 0.6:
            groups.append([f"{directory}.wh.{name}="])
        elif kind < 0.7:
            groups.append([f"{path}->{rng.choice(['/', '../', ''])}{rng.choice(NAMES)}.target"])
        elif kind < 0.8 and files:
            groups.append([f"{path}=>{rng.choice(files)}"])
        else:
            files.append(path)
            groups.append([f"{path}={rng.random()}@{rng.choice(['644', '755', '600'])}"])
    if rng.random() < 0.2:
        groups.insert(rng.randint(0, len(groups)), [f"{directory}.wh..wh..opq="])
    return [entry for group in groups for entry in group]


def random_layers_unpack_as_they_do_in_umoci(rng: random.Random) -> None:
    # Each case has a directory of its own in one image, because starting umoci costs the most.
    layers = [
        [entry for case in range(30) for entry in (f"{case}/", *honest_layer(rng, f"{case}/"))] for _ in range(4)
    ]
    write_layout(Path("layout"), [layer(each, rng.choice([tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])) for each in layers])
    subprocess.run(["umoci", "--log=error", "raw", "unpack", "--rootless", "--image", "layout", "theirs"], check=True)
    root = unpack(Path("layout"))
    assert root
    ours, theirs = contents(root), contents(Path("theirs"))
    assert len(ours) > 100
    assert ours == theirs, sorted(set(ours.items()) ^ set(theirs.items()), key=str)[:10]


def no_layer_reaches_outside_its_root(rng: random.Random) -> None:
    outside = Path("outside").absolute()
    (outside / "a").mkdir(parents=True)
    (outside / "b").write_text("mine")
    # Root unpacks as its guest, who could not get in otherwise.
    for path in outside.parents[1], outside, outside / "a", outside / "b":
        path.chmod(0o777)
    before, accepted = contents(outside), 0
    ways_out = [str(outside), "../" * 12 + str(outside), "..", "../..", "/", "a", "b"]

    def name() -> str:
        return "/".join(rng.choices(["a", "b", "a", "b", "c", ".."], k=rng.randint(0, 2)) + [rng.choice("ab")])

    def entry() -> str:
        way = rng.choice(ways_out)
        links = [f"{rng.choice('ab')}->{way}"] * 3
        others = [f"{name()}->{way}", f"{name()}=x", f"{name()}/@700", f"{way}/b=x", f"c=>{name()}"]
        return rng.choice([*links, *others, f"{name()}/.wh.b=", f"{name()}/.wh..wh..opq="])

    for case in range(40):
        layers = [[entry() for _ in range(rng.randint(1, 4))] for _ in range(2)]
        write_layout(Path(str(case)), [layer(each) for each in layers])
        root = unpack(Path(str(case)))
        assert contents(outside) == before, layers
        assert not root or sorted(os.listdir(root.parent)) == ["info.json", "root"], layers
        accepted += bool(root)
    assert accepted >= 10


seeded.main(globals())
