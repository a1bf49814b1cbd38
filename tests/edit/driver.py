"""Runs tests/unit/edit.c, and writes edits in each format."""

import base64
import difflib
import json
import os
import subprocess
from pathlib import Path

BUILD = Path(os.environ.get("SBX_TEST_BUILD", Path(__file__).parents[2] / "build"))


def entry(path, content):
    """The content is text, bytes, or one of those and a mode."""
    content, mode = content if isinstance(content, tuple) else (content, None)
    data = content.encode() if isinstance(content, str) else content
    try:
        made = {"path": path, "text": data.decode()}
    except UnicodeDecodeError:
        made = {"path": path, "base64": base64.b64encode(data).decode()}
    return {**made, "mode": mode} if mode else made


def record_of(files, **more):
    return {"files": [entry(path, content) for path, content in files.items()], **more}


def bytes_of(file):
    return file["text"].encode() if "text" in file else base64.b64decode(file["base64"])


def by_path(record):
    return {file["path"]: file for file in record["files"]}


def patch_of(record):
    solution = record["solution"]
    return (
        base64.b64decode(solution["patch_base64"])
        if "patch_base64" in solution
        else solution["patch"].encode()
    )


def apply_all(inputs):
    """Whatever the input, a reply that is not applied must leave the record as it was."""
    lines = "".join(json.dumps(each) + "\n" for each in inputs).encode()
    done = subprocess.run([BUILD / "tests/edit"], input=lines, stdout=subprocess.PIPE, check=True)
    outputs = [json.loads(line) for line in done.stdout.split(b"\n")[:-1]]
    assert len(outputs) == len(inputs)
    for given, output in zip(inputs, outputs):
        assert output["outcome"] == "applied" or output["record"] == given["record"], (given, output)
    return outputs


def block(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def fenced(body, language=""):
    return f"```{language}\n{body}```\n"


def edit(path, old, new):
    return f"{path}\n{fenced(block(old, new))}"


def whole(path, text, language=""):
    return f"{path}\n{fenced(text, language)}"


def envelope(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"


def hunks(old, new, context=3):
    """Returns the hunks between two lists of lines, each as a list that starts with its header."""
    found = []
    for line in list(difflib.unified_diff(old, new, n=context, lineterm=""))[2:]:
        if line.startswith("@@"):
            found.append([])
        found[-1].append(line)
    return found


def joined(lines):
    return "".join(line + "\n" for line in lines)


def side(hunk, mark):
    return joined(line[1:] for line in hunk[1:] if line[0] in " " + mark)


WRITERS = {
    "blocks": lambda path, old, new: "".join(edit(path, side(h, "-"), side(h, "+")) for h in hunks(old, new)),
    "unified": lambda path, old, new: fenced(
        f"--- a/{path}\n+++ b/{path}\n" + "".join(map(joined, hunks(old, new))), "diff"
    ),
    "envelope": lambda path, old, new: envelope(
        f"*** Update File: {path}\n" + "".join("@@\n" + joined(h[1:]) for h in hunks(old, new))
    ),
    "whole": lambda path, old, new: whole(path, joined(new)),
}
