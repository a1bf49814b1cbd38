"""Seeded property tests of how edits are read, applied and written as a patch.

usage: properties.py PROPERTY SEED
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[1] / name) for name in ("edit", "helpers")]
from driver import WRITERS, apply_all, by_path, bytes_of, edit, envelope, joined, patch_of, record_of
from seeded import main

COMMON = ["", "", "}", "    }", "    else:", "\treturn x"]
ODD_NAMES = [
    "a.py",
    "d/e/f.c",
    "with space.txt",
    "é.py",
    'q"uote',
    "back\\slash",
    "-dash",
    "d/b/ b/x",
    "x y/z w",
]


def line(rng):
    return rng.choice(["", "    ", "\t", "- ", "+", "-- ", "é "]) + f"x{rng.getrandbits(40)} = 1"


def program(rng, count):
    """Every other line is unique, so three lines of context always are."""
    return [
        each for _ in range(count) for each in [f"y{rng.getrandbits(40)}", rng.choice([*COMMON, line(rng)])]
    ][:-1]


def changed(rng, lines):
    lines = list(lines)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(1, len(lines))
        lines[at : at + rng.randint(0, 2)] = [line(rng) for _ in range(rng.randint(1, 3))]
    return lines


def every_format_gives_the_new_text(rng):
    inputs, wanted = [], []
    for _ in range(100):
        olds = {f"d/f{n}.py": program(rng, rng.randint(8, 30)) for n in range(rng.randint(1, 3))}
        news = {path: changed(rng, lines) for path, lines in olds.items()}
        start, ending, last = rng.choice(["", "\ufeff"]), rng.choice(["\n", "\r\n"]), rng.choice([0, 1])
        encoding = "utf-8" if start else rng.choice(["utf-8", "latin-1"])
        if not all("é" in joined(lines) for lines in olds.values()):
            encoding = "utf-8"
        before, after = (
            {
                p: ((start + ending.join(lines) + ending * last).encode(encoding), "750")
                for p, lines in texts.items()
            }
            for texts in (olds, news)
        )
        for write in WRITERS.values():
            reply = "Here it is.\n\n" + "\n".join(write(path, olds[path], news[path]) for path in olds)
            inputs.append(
                {"record": record_of(before), "reply": reply.replace("\n", rng.choice(["\n", "\r\n"]))}
            )
            wanted.append(record_of(after)["files"])
    for given, output, files in zip(inputs, apply_all(inputs), wanted):
        assert output["record"]["files"] == files, (given, output.get("message"))


def content(rng):
    kind = rng.randrange(8)
    if kind == 0:
        return rng.choice([b"", b"\n", b"x", b"\0\xff\nbinary", b"caf\xe9\r\n"])
    return joined(rng.choices([*COMMON, "a", "b", "c\r"], k=rng.choice([5, 40, 40, 2000]))).encode()[
        : -1 if kind == 1 else None
    ]


def random_step(rng, files):
    """Returns a reply that is valid for these files."""
    free = [name for name in ODD_NAMES if name not in files]
    path = rng.choice(sorted(files)) if files else None
    kind = rng.choice(["rewrite", "rewrite", "delete", "rename", "add", "mode"]) if files and free else None
    if kind == "delete" or not free:
        return f"*** Delete File: {path}\n"
    if kind == "rename":
        return f"*** Rename File: {path} -> {rng.choice(free)}\n"
    if kind == "mode" and path == "a.py":
        return (
            f"diff --git a/a.py b/a.py\nnew mode 100{'644' if files[path].get('mode') == '755' else '755'}\n"
        )
    start, path = (f"*** Delete File: {path}\n", path) if kind == "rewrite" else ("", rng.choice(free))
    lines = (
        [line(rng), *rng.choices([*COMMON, "a", "b"], k=rng.choice([5, 40, 2000]))]
        if start
        else rng.choice([[], ["a"]])
    )
    return envelope(f"{start}*** Add File: {path}\n" + joined("+" + each for each in lines))


def tree_of(root):
    return {
        str(path.relative_to(root)): (path.read_bytes(), bool(path.stat().st_mode & 0o100))
        for path in root.rglob("*")
        if path.is_file()
    }


def git_applies_the_patch_of_several_replies(rng):
    firsts = [
        record_of({name: (content(rng), rng.choice(["644", "755"])) for name in rng.sample(ODD_NAMES, 4)})
        for _ in range(40)
    ]
    records = firsts
    for _ in range(4):
        outputs = apply_all([{"record": each, "reply": random_step(rng, by_path(each))} for each in records])
        assert all(output["outcome"] == "applied" for output in outputs), [o.get("message") for o in outputs]
        records = [output["record"] for output in outputs]
    for first, record in zip(firsts, records):
        with tempfile.TemporaryDirectory() as directory:
            root = Path(directory)
            for file in first["files"]:
                (root / file["path"]).parent.mkdir(parents=True, exist_ok=True)
                (root / file["path"]).write_bytes(bytes_of(file))
                (root / file["path"]).chmod(int(file["mode"], 8))
            environment = {"PATH": os.environ["PATH"], "GIT_CEILING_DIRECTORIES": str(root.parent)}
            if patch_of(record):
                command = ["git", "apply", "--whitespace=nowarn"]
                subprocess.run(command, input=patch_of(record), cwd=root, env=environment, check=True)
            wanted = {
                path: (bytes_of(file), file.get("mode") == "755") for path, file in by_path(record).items()
            }
            assert tree_of(root) == wanted, patch_of(record)


def common_length(old, new):
    row = [0] * (len(new) + 1)
    for each in old:
        above, row = row, [0]
        for at, other in enumerate(new):
            row.append(above[at] + 1 if each == other else max(above[at + 1], row[-1]))
    return row[-1]


def a_patch_is_as_short_as_can_be(rng):
    pairs = [[rng.choices("abcd", k=rng.randint(1, 25)) + [end] for end in "xy"] for _ in range(150)]
    inputs = [
        {"record": record_of({"f.c": joined(old)}), "reply": edit("f.c", joined(old), joined(new))}
        for old, new in pairs
    ]
    for (old, new), output in zip(pairs, apply_all(inputs)):
        removed = patch_of(output["record"]).count(b"\n-") - 1
        assert removed == len(old) - common_length(old, new), (old, new)


def a_block_applies_only_if_it_has_one_place(rng):
    cases = [(rng.choices("abc", k=12), rng.choices("abc", k=rng.randint(1, 3))) for _ in range(300)]
    inputs = [
        {"record": record_of({"f.c": joined(text)}), "reply": edit("f.c", joined(old), "z\n")}
        for text, old in cases
    ]
    for (text, old), output in zip(cases, apply_all(inputs)):
        places = [at for at in range(len(text)) if text[at : at + len(old)] == old]
        if len(places) == 1:
            text[places[0] : places[0] + len(old)] = "z"
        assert output["outcome"] == ("applied" if len(places) == 1 else "edit_failed"), (text, old)
        assert output["record"]["files"][0]["text"] == joined(text)


def a_damaged_reply_is_applied_or_refused(rng):
    inputs = []
    for _ in range(300):
        old = program(rng, 8)
        lines = "".join(
            write("f.py", old, changed(rng, old)) for write in rng.sample(list(WRITERS.values()), 2)
        ).split("\n")
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(lines))
            lines[at : at + rng.randint(0, 1)] = rng.choices(lines, k=rng.randint(0, 1))
        inputs.append({"record": record_of({"f.py": joined(old)}), "reply": "\n".join(lines)})
    outputs = apply_all(inputs)
    assert (
        {"applied", "edit_failed"}
        <= {each["outcome"] for each in outputs}
        <= {"applied", "edit_failed", "none"}
    )
    for output in outputs:
        assert not any(b"<<<<<<<" in bytes_of(file) for file in output["record"]["files"]), output


if __name__ == "__main__":
    main(globals())
