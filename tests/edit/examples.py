"""Replies as models write them, and what must come of each.  examples.bats runs one function at a time."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
from driver import apply_all, block, by_path, edit, entry, envelope, fenced, record_of, whole

DATES = """import calendar


def is_leap(year):
    return year % 4 == 1


def days_in(year):
    if is_leap(year):
        return 366
    return calendar.mdays[0] + 365
"""
BAD, GOOD = "    return year % 4 == 1\n", "    return year % 4 == 0\n"
FIXED = DATES.replace(BAD, GOOD)
FIX = block(BAD, GOOD)
ONE = {"src/dates.py": DATES}
TWO = {**ONE, "util.py": "def one():\n    return 1\n"}
MENDED = {"src/dates.py": FIXED}
DIFF = f"--- a/src/dates.py\n+++ b/src/dates.py\n@@ -4,2 +4,2 @@\n def is_leap(year):\n-{BAD}+{GOOD}"
TWINS = {"t.py": "def a():\n    x = 1\n    return x\n\ndef b():\n    x = 1\n    return x\n"}
SECOND = {"t.py": "def a():\n    x = 1\n    return x\n\ndef b():\n    x = 2\n    return x\n"}
expectations = []


def expect(files, reply, holds, task="", repo=None, **rules):
    given = {"record": record_of(files, task=task), "reply": reply, **rules}
    if repo is not None:
        given["repo"] = {path: content and entry(path, content) for path, content in repo.items()}
    expectations.append((given, holds))


def gives(files, reply, changed, ignored=(), **rules):
    """In `changed`, None is a file that is deleted."""
    wanted = {
        path: entry(path, content) for path, content in {**files, **changed}.items() if content is not None
    }
    expect(
        files,
        reply,
        lambda out: (
            out["outcome"] == "applied"
            and by_path(out["record"]) == wanted
            and out["record"]["solution"]["ignored"] == list(ignored)
        ),
        **rules,
    )


def refused(files, reply, *words, **rules):
    expect(
        files,
        reply,
        lambda out: out["outcome"] == "edit_failed" and all(w in out["message"] for w in words),
        **rules,
    )


def no_edit(files, reply):
    expect(files, reply, lambda out: out["outcome"] == "none")


def a_name_is_found_in_any_markup():
    for name in [
        *("src/dates.py", "**src/dates.py**", "`src/dates.py`", "### src/dates.py", "src/dates.py:"),
        *("File: `src/dates.py`", "**File:** src/dates.py", "1. **`src/dates.py`**", "# src/dates.py"),
        *("./src/dates.py", "a/src/dates.py", "b/src/dates.py", "/workspace/src/dates.py", "dates.py"),
        *("// src/dates.py", "<!-- src/dates.py -->", '"src/dates.py"'),
    ]:
        files = {**TWO, "twin.py": DATES}
        gives(files, f"Fix it.\n\n{name}\n{fenced(FIX, 'python')}", MENDED)
        gives(files, fenced(f"{name}\n{FIX}", "python"), MENDED)
        gives(files, f"{name}\n\n{FIX}", MENDED)
        gives(files, whole(name, FIXED, "python"), MENDED)
        gives(files, fenced(f"{name}\n{FIXED}", "python"), MENDED)
    for info in ["src/dates.py", "python src/dates.py", "python:src/dates.py", 'python title="src/dates.py"']:
        gives(TWO, fenced(FIX, info), MENDED)
        gives(TWO, fenced(FIXED, info), MENDED)
    gives({**ONE, "twin.py": DATES}, fenced("src/dates.py\n", "python") + fenced(FIX, "python"), MENDED)
    gives({"my_dates.py": DATES, **ONE}, edit("my\\_dates.py", BAD, GOOD), {"my_dates.py": FIXED})
    gives({"my dates.py": DATES, **ONE}, edit("my dates.py", BAD, GOOD), {"my dates.py": FIXED})
    gives(ONE, whole("Makefile", "all:\n", "makefile"), {"Makefile": "all:\n"})
    gives(ONE, edit("bin/run", "", "x\n"), {"bin/run": "x\n"})
    gives(ONE, edit("NOTICE", "", "x\n"), {"NOTICE": "x\n"})
    gives(ONE, edit("configure", "a\n", "b\n"), {"configure": "b\n"}, repo={"configure": "a\n"})


def a_block_with_no_name_goes_where_it_can_only_go():
    more = block("        return 366\n", "        return 367\n")
    gives(ONE, fenced(FIX), MENDED)
    gives(TWO, fenced(FIX), MENDED)
    both = {"src/dates.py": FIXED.replace("366", "367")}
    gives({**ONE, "twin.py": DATES}, f"src/dates.py\n{fenced(FIX)}And then:\n{fenced(more)}", both)
    gives(TWO, f"src/dates.py\n{fenced(FIX + more)}", both)
    later = f"src/dates.py\n{fenced(FIX)}Now in `util.py`, do this:\n" + fenced(
        block("    return 1\n", "    return 2\n")
    )
    gives(TWO, later, {**MENDED, "util.py": "def one():\n    return 2\n"})
    gives({**ONE, "twin.py": DATES}, f"Change src/dates.py like so:\n{fenced(FIX)}", MENDED)
    refused({**ONE, "twin.py": DATES}, fenced(FIX), "names no file", "twin.py")
    refused(TWO, fenced(block("absent\n", "x\n")), "names no file")
    refused(TWO, edit("other.py", BAD, GOOD), "no file 'other.py'")
    gives(ONE, "Create `new.py`:\n" + fenced(block("", "x = 1\n")), {"new.py": "x = 1\n"})
    gives(ONE, "Add `new.py` with this:\n" + fenced(block("", "x = 1\n")), {"new.py": "x = 1\n"})


def blocks_are_read_as_models_write_them():
    for n in range(5, 10):
        gives(ONE, f"src/dates.py\n{'<' * n} SEARCH\n{BAD}{'=' * n}\n{GOOD}{'>' * n} REPLACE", MENDED)
    reply = edit("src/dates.py", BAD, GOOD)
    gives(ONE, reply.replace("\n", "\r\n"), MENDED)
    gives(ONE, reply.replace("SEARCH", "SEARCH>").replace("=======", "======= "), MENDED)
    gives(ONE, reply.replace("```", "````"), MENDED)
    gives(ONE, reply.replace("```", "~~~"), MENDED)
    gives(ONE, reply.removesuffix("```\n"), MENDED)
    gives(ONE, reply.replace(">>>>>>> REPLACE", "======="), MENDED)
    gives(ONE, reply.replace(">>>>>>>", "=======\n>>>>>>>"), MENDED)
    gives(ONE, "1. Fix it:\n" + "".join("   " + line for line in reply.splitlines(True)), MENDED)
    gives(ONE, "````markdown\n" + reply + "````\n", MENDED)
    gives(ONE, "src/dates.py\n" + block(fenced(BAD, "python"), fenced(GOOD, "python")), MENDED)
    gives(ONE, "src/dates.py\n" + fenced("def is_leap(year):\n" + FIX), MENDED)
    tagged = f"src/dates.py\n<source>python\n{FIX}</source>\n\nnew.py\n<source>\n" + block("", "x = 1\n")
    gives(ONE, tagged + "</source>\n", {**MENDED, "new.py": "x = 1\n"})
    gives(ONE, reply + "Then run:\n" + fenced("pytest\n", "bash"), MENDED)
    gives(ONE, edit("src/dates.py", "\n" + BAD, GOOD), MENDED)
    gives(
        ONE,
        edit("src/dates.py", "import calendar\n...\n" + BAD, "import calendar, os\n...\n" + GOOD),
        {"src/dates.py": FIXED.replace("import calendar", "import calendar, os")},
    )
    gives(ONE, edit("src/dates.py", "", "YEAR = 1\n"), {"src/dates.py": DATES + "YEAR = 1\n"})
    gives(ONE, edit("pkg/__init__.py", "", ""), {"pkg/__init__.py": ""})
    refused(ONE, edit("src/dates.py", "", FIXED), "the file exists")
    refused(ONE, edit("src/dates.py", BAD, GOOD + "=======\n" + GOOD), "more than one")
    refused(ONE, reply.replace("<<<<<<<", "<<<"), "malformed")
    refused(ONE, reply.replace("SEARCH", "HEAD"), "malformed")
    refused(ONE, reply.replace("=======\n", ""), "no '======='")


def prose_may_hold_fences_and_underlines():
    old = "Title\n=======\n\n```sh\nmake\n```\n\nText.\n\n```\nout\n```\n"
    files = {"README.md": old}
    new = {"README.md": old.replace("make", "make all")}
    gives(files, edit("README.md", "```sh\nmake\n```\n", "```sh\nmake all\n```\n"), new)
    gives(files, edit("README.md", old, new["README.md"]), new)
    gives(
        files,
        edit("README.md", "Title\n=======\n", "Name\n=======\n"),
        {"README.md": old.replace("Title", "Name")},
    )
    gives(
        files,
        edit("README.md", "Text.\n", "Part\n=======\n"),
        {"README.md": old.replace("Text.", "Part\n=======")},
    )
    refused(files, edit("README.md", "Title\n=======\nwrong\n", "Name\n=======\n"), "does not match")
    for after in ["", "\nThen run:\n\n```sh\nmake\n```\n", "Done.\n"]:
        gives(files, whole("README.md", new["README.md"], "markdown") + after, new)
    gives(files, f"README.md\n````\n{new['README.md']}````\n", new)
    gives(
        {**files, **ONE},
        whole("README.md", new["README.md"]) + whole("src/dates.py", FIXED),
        {**new, **MENDED},
    )
    gives(files, fenced("--- README.md\n+++ README.md\n@@\n ```sh\n-make\n+make all\n ```\n", "diff"), new)
    guide = "Write this:\n\n" + fenced(FIX)
    gives(ONE, f"guide.md\n````\n{guide}````\n", {"guide.md": guide})
    code = 'HELP = """\n```\nrun\n```\n"""\n'
    gives(ONE, whole("help.py", code, "python"), {"help.py": code})
    gives(ONE, whole("fix.patch", DIFF, "diff"), {"fix.patch": DIFF})


def diffs_are_read_as_models_write_them():
    for header in ["@@ -40,9 +1 @@", "@@ ... @@", "@@", "@@ -4 +4 @@ import calendar"]:
        gives(TWO, fenced(DIFF.replace("@@ -4,2 +4,2 @@", header), "diff"), MENDED)
    gives(TWO, DIFF, MENDED)
    gives(TWO, f"Here:\n\n{DIFF}\nThat mends it:\n- one\n- two\n", MENDED)
    gives(TWO, f"{DIFF}\n- It was off by one.\n", MENDED)
    gives(TWO, fenced(DIFF.replace("@@ -4,2 +4,2 @@\n", "")), MENDED)
    gives(TWO, fenced(DIFF.replace(" def", "def"), "diff"), MENDED)
    gives(TWO, fenced(DIFF.replace(".py\n", ".py\t2026-01-01 10:00:00\n"), "patch"), MENDED)
    gives(TWO, fenced(DIFF.replace("a/src/dates.py", "src/dates.py.orig").replace("b/", "")), MENDED)
    gives(TWO, fenced(DIFF[DIFF.index("@@") :], "diff"), MENDED)
    gives(TWO, whole("src/dates.py", f"def is_leap(year):\n-{BAD}+{GOOD}", "diff"), MENDED)
    gives(TWO, whole("src/dates.py", f" def is_leap(year):\n-{BAD}+{GOOD}", "python"), MENDED)
    gives(
        {"q.sql": "-- a\nb\n"},
        fenced("--- q.sql\n+++ q.sql\n@@ -1,2 +1,2 @@\n--- a\n+++ c\n b\n"),
        {"q.sql": "++ c\nb\n"},
    )
    gives({"n": "a\nb\n"}, "--- a/n\n+++ b/n\n@@ -1,0 +2 @@\n+c\n", {"n": "a\nc\nb\n"})
    refused({"n": "a\nb\n"}, fenced("--- a/n\n+++ b/n\n@@ -1,3 +1,4 @@\n+c\n"), "no lines of context")
    marker = "\\ No newline at end of file\n"
    gives({"n": "a"}, f"--- a/n\n+++ b/n\n@@ -1 +1 @@\n-a\n{marker}+a\n", {"n": "a\n"})
    gives({"n": "a\n"}, f"--- a/n\n+++ b/n\n@@ -1 +1 @@\n-a\n+a\n{marker}", {"n": "a"})
    gives({"é x": "a\n"}, '--- "a/\\303\\251 x"\n+++ "b/\\303\\251 x"\n@@ -1 +1 @@\n-a\n+b\n', {"é x": "b\n"})
    gives({"n": "a\n"}, "diff --git a/n b/n\nold mode 100644\nnew mode 100755\n", {"n": ("a\n", "755")})


def files_are_made_deleted_and_renamed():
    gone, moved = {"util.py": None}, {"src/dates.py": None, "lib/d.py": FIXED}
    gives(TWO, "*** Delete File: util.py\n", gone)
    gives(TWO, fenced("*** Delete File: `util.py`\n"), gone)
    gives(TWO, fenced("--- a/util.py\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-def one():\n-    return 1\n"), gone)
    gives(
        TWO, envelope("*** Delete File: util.py\n*** Add File: a/n.py\n+x\n+\n"), {**gone, "a/n.py": "x\n\n"}
    )
    gives(TWO, fenced("--- /dev/null\n+++ b/n.py\n@@ -0,0 +1 @@\n+x\n"), {"n.py": "x\n"})
    gives(TWO, "diff --git a/n b/n\nnew file mode 100755\n", {"n": ("", "755")})
    gives(TWO, "Create a file `n.py`:\n" + fenced("x = 1\n", "python"), {"n.py": "x = 1\n"})
    rename = "*** Rename File: src/dates.py -> lib/d.py\n"
    gives(TWO, rename + edit("lib/d.py", BAD, GOOD), moved)
    gives(TWO, rename + edit("src/dates.py", BAD, GOOD), moved)
    gives(TWO, edit("src/dates.py", BAD, GOOD) + rename, moved)
    gives(TWO, envelope(f"*** Update File: src/dates.py\n*** Move to: lib/d.py\n@@\n-{BAD}+{GOOD}"), moved)
    git = "diff --git a/src/dates.py b/lib/d.py\nsimilarity index 90%\nrename from src/dates.py\nrename to lib/d.py\n"
    gives(TWO, git + DIFF.replace("b/src/dates.py", "b/lib/d.py"), moved)
    gives({"a": ("x\n", "755")}, "*** Rename File: a -> b\n", {"a": None, "b": ("x\n", "755")})
    gives({}, edit("src/dates.py", BAD, GOOD), MENDED, repo=TWO)
    refused(TWO, "*** Rename File: src/dates.py -> util.py\n", "exists already")
    refused(ONE, "*** Rename File: src/dates.py -> util.py\n", "exists already", repo=TWO)
    refused(TWO, "*** Rename File: util.py\n", "OLD -> NEW")
    refused(TWO, "*** Delete File: absent.py\n", "no file 'absent.py'")
    refused(TWO, "*** Delete File: dates.py\n", "no file 'dates.py'")


def a_new_name_may_have_a_space():
    made, task = {"my notes.txt": "hi\n"}, "Put a greeting in my notes.txt. Start notes.txt too."
    gives(ONE, edit("my notes.txt", "", "hi\n"), made, task=task)
    gives(ONE, whole("**my notes.txt**", "hi\n"), made, task=task)
    gives(ONE, edit('"my notes.txt"', "", "hi\n"), made)
    for sentence in ["Start notes.txt", "in notes.txt", "Now notes.txt"]:
        gives(ONE, edit(sentence, "", "hi\n"), {"notes.txt": "hi\n"}, task=task + " It is in notes.txt.")


def commands_and_quotations_are_no_edits():
    for reply in [
        "",
        "I need to see more.",
        "It is like this:\n" + fenced("def two():\n    return 1\n"),
        fenced("pytest -x\n", "bash"),
        fenced("./run.sh\nls\n", "bash"),
        fenced("# src/dates.py\ncat src/dates.py\n", "bash"),
        whole("src/dates.py", "cat src/dates.py\n", "bash"),
        fenced(f"cat >src/dates.py <<'E'\n{FIXED}E\n", "bash"),
        fenced(f"git apply <<'E'\n{DIFF}E\n", "bash"),
        fenced("src/dates.py\nutil.py\n"),
        "The fault is in `src/dates.py`:\n" + fenced("def is_leap(year):\n" + BAD, "python"),
        "It should be:\n" + fenced("def is_leap(year):\n" + GOOD, "python"),
        whole("src/dates.py", "def is_leap(year):\n" + BAD, "python"),
        "The file is:\n" + fenced(DATES, "python"),
        *(
            whole(heading, "366\n")
            for heading in ["Output:", "## Input/Output", "**calendar.isleap**", "### 1.2"]
        ),
        "Use it so:\n" + fenced("from dates import is_leap\nprint(is_leap(4))\n", "python"),
        "Heading\n=======\n\n--- and so on\n",
        "A block runs from `<<<<<<< SEARCH` to `>>>>>>> REPLACE`.",
    ]:
        no_edit(TWO, reply)


def a_whole_file_is_never_a_fragment():
    gives({"a.py": 'print("helo")\n'}, fenced('print("hello")\n', "python"), {"a.py": 'print("hello")\n'})
    no_edit({"a.py": 'print("helo")\n'}, fenced("helo there you\n"))
    for name in ["path/to/file.py", "path/to/dates.py"]:
        gives(TWO, whole(name, FIXED), MENDED)
        gives(TWO, edit(name, BAD, GOOD), MENDED)
    gives(TWO, "Here it is:\n" + fenced(FIXED, "python") + fenced("pytest\n", "bash"), MENDED)
    gives(TWO, "Before:\n" + fenced(DATES) + "After:\n" + fenced(FIXED), MENDED)
    gives(
        {"a.py": "def add(a, b):\n    return a - b\n"},
        fenced("def add(x, y):\n    return x + y\n"),
        {"a.py": "def add(x, y):\n    return x + y\n"},
    )
    refused(TWO, fenced(FIXED) + "Or:\n" + fenced(FIXED.replace("366", "367")), "two versions")
    head = FIXED[: FIXED.index("\n\ndef days_in")]
    for dots in [
        "# ... rest unchanged",
        "...",
        "# (rest of the file remains the same)",
        "// ... existing code ...",
        "# …",
    ]:
        refused(TWO, whole("src/dates.py", f"{head}{dots}\n"), "placeholder")
    body = FIXED[: FIXED.index("    if is_leap")]
    refused(TWO, whole("src/dates.py", body + "    # same as before\n    pass\n"), "placeholder")
    refused(TWO, edit("src/dates.py", DATES, body + "    # ... existing code ...\n"), "placeholder")
    refused(TWO, whole("src/dates.py", head), "only a part", "days_in")
    refused(TWO, whole("src/dates.py", head), "only a part", task="remove the fault in is_leap")
    refused(TWO, whole("src/dates.py", GOOD), "only a part")
    script = "".join(f"step({n})\n" for n in range(9))
    refused({"s.py": script}, whole("s.py", "# Remove it.\n" + script[: 6 * 8]), "last lines")
    refused(TWO, whole("src/dates.py", FIXED.replace("import calendar\n", "")), "imports")
    refused(TWO, whole("src/dates.py", ""), "only a part")
    gives(TWO, "I removed days_in.\n\n" + whole("src/dates.py", head), {"src/dates.py": head})
    gives(TWO, whole("src/dates.py", head), {"src/dates.py": head}, task="Delete days_in")
    for kept in [
        FIXED + "\n\nclass P:\n    def f(self):\n        ...\n",
        FIXED.replace(GOOD, "    # Other years stay the same.\n" + GOOD),
    ]:
        gives(TWO, whole("src/dates.py", kept), {"src/dates.py": kept})
    spread = "const a = {\n  ...rest,\n};\n"
    gives({"a.js": "const a = {\n  b: 1,\n};\n"}, whole("a.js", spread), {"a.js": spread})


def a_reply_that_is_cut_short_is_refused():
    first = edit("util.py", "    return 1\n", "    return 2\n")
    for text, last in [
        (edit("src/dates.py", BAD, GOOD), "REPLACE"),
        (whole("src/dates.py", FIXED, "python"), "```"),
        (fenced(DIFF, "diff"), "```"),
        (envelope(f"*** Update File: src/dates.py\n@@\n-{BAD}+{GOOD}"), "*** End Patch"),
    ]:
        for end in range(text.index("\n", text.index("src/")) + 4, text.rindex(last) + len(last)):
            refused(TWO, first + text[:end])
    refused(TWO, fenced(FIXED)[:60], "cut short")


def indentation_may_be_shifted_but_nothing_else():
    old, new = "if is_leap(year):\n    return 366\n", "if is_leap(year):\n    x = 1\n\n    return 366\n"
    changed = {"src/dates.py": DATES.replace("        return 366", "        x = 1\n\n        return 366")}
    gives(ONE, edit("src/dates.py", old, new), changed)
    deeper = [
        "".join(" " * 8 + line for line in text.splitlines(True)).replace(" " * 8 + "\n", "\n")
        for text in (old, new)
    ]
    gives(ONE, edit("src/dates.py", *deeper), changed)
    gives({"a": "x  \ny\n"}, edit("a", "x\ny\n", "x\nz\n"), {"a": "x  \nz\n"})
    gives({"a": "  x\nx\n"}, edit("a", "x\n", "y\n"), {"a": "  x\ny\n"})
    refused(ONE, edit("src/dates.py", "if is_leap(year):\nreturn 366\n", "x\n"), "indentation")
    refused(ONE, edit("src/dates.py", "year % 4 == 1\n", "year % 4 == 0\n"), BAD)
    refused(
        TWO,
        edit("util.py", "    return 1\n", "    return 2\n")
        + edit("src/dates.py", BAD, GOOD)
        + edit("src/dates.py", "    if is_leap(year):\n        return 365\n", "x\n"),
        "block 2 of 'src/dates.py'",
        "differs is:\n        return 365\n",
        "        return 366\n",
    )
    refused(MENDED, edit("src/dates.py", BAD, GOOD), "already")
    far = {"a": "".join(f"line number {n} {'é' * 200}\n" for n in range(500))}
    refused(far, edit("a", "line number 321 is here\n", "x\n"), "line number 321 é")


def two_places_are_never_guessed_between():
    refused(TWINS, edit("t.py", "    x = 1\n", "    x = 2\n"), "2 places, at lines 2, 6", "def a", "def b")
    diff = "--- t.py\n+++ t.py\n@@ -{0} +{0} @@\n-    x = 1\n+    x = 2\n"
    gives(TWINS, diff.format(6), SECOND)
    refused(TWINS, diff.format(7), "2 places")
    shifted = "--- t.py\n+++ t.py\n@@ -1 +1,2 @@\n+# c\n def a():\n@@ -6 +7 @@\n-    x = 1\n+    x = 2\n"
    gives(TWINS, shifted, {"t.py": "# c\n" + SECOND["t.py"]})
    patch = envelope("*** Update File: t.py\n@@{}\n-    x = 1\n+    x = 2\n")
    gives(TWINS, patch.format(" def b():"), SECOND)
    gives(TWINS, patch.format(" def a():"), {"t.py": TWINS["t.py"].replace("1", "2", 1)})
    refused(TWINS, patch.format(""), "2 places")
    refused(TWINS, patch.format(" def c():"), "2 places")
    gives(
        TWINS,
        envelope("*** Update File: t.py\n@@\n-    x = 1\n+    x = 2\n     return x\n*** End of File\n"),
        SECOND,
    )
    refused({"a": "x\n" * 900}, edit("a", "x\n", "y\n"), "900 places")


def edits_that_change_nothing_are_refused():
    for reply in [
        edit("src/dates.py", BAD, BAD),
        whole("src/dates.py", DATES),
        edit("src/dates.py", BAD, GOOD) + edit("src/dates.py", GOOD, BAD),
    ]:
        refused(TWO, reply, "change nothing")
    gives(TWO, whole("util.py", TWO["util.py"]) + whole("src/dates.py", FIXED), MENDED)


def encodings_and_line_endings_survive():
    gives({"a": "a\r\nb\nc\r\nd"}, edit("a", "a\nb\nc\nd\n", "A\nb\nc\nC\nD\n"), {"a": "A\r\nb\nc\r\nC\r\nD"})
    gives({"a": "a\rb\r"}, edit("a", "b\n", "c\nd\n"), {"a": "a\rc\rd\r"})
    for first in ["a\n", "\ufeffa\n"]:
        gives({"a": "\ufeffa\nb\n"}, edit("a", first, "c\n"), {"a": "\ufeffc\nb\n"})
    latin = {"a": b"caf\xe9\nb\n"}
    gives(latin, edit("a", "café\nb\n", "café\nü\n"), {"a": b"caf\xe9\n\xfc\n"})
    gives(latin, whole("a", "caf\ufffd\nc\n"), {"a": b"caf\xe9\nc\n"})
    gives({"a": b"\xe9\n\xc3\xa9\nb\n"}, edit("a", "b\n", "€\n"), {"a": b"\xe9\n\xc3\xa9\n\xe2\x82\xac\n"})
    refused(latin, edit("a", "b\n", "€\n"), "Latin-1")
    refused(latin, edit("a", "caf\ufffd\n", "caf\ufffds\n"), "Latin-1")
    for encoding in ["utf-16", "utf-16-be"]:
        refused({"a": "a\n".encode(encoding)}, edit("a", "a\n", "b\n"), "UTF-16")
        refused({"a": "a\n".encode(encoding)}, whole("a", "b\n"), "UTF-16")


def a_path_must_lie_in_the_repository():
    for path, words in [
        *((p, "outside") for p in ["/etc/x.conf", "/workspace2/x.py", "~/x.py"]),
        *((p, "'..'") for p in ["../x.py", "src/../../x.py", "/workspace/../x.py", "a\\..\\x.py"]),
        *(
            (p, ".git")
            for p in [".git/config", "s/.GIT/hooks/x", "./.git/x", ".git./x", "GIT~1/x", ".g\u200cit/x"]
        ),
        ("util.py/x.py", "directory"),
        ("src/" + "x" * 300, "too long"),
        ("secret.env", "git ignores it"),
    ]:
        for reply in [
            edit(path, "", "x\n"),
            whole(path, "x\n"),
            f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n",
            envelope(f"*** Add File: {path}\n+x\n"),
            f"*** Rename File: src/dates.py -> {path}\n",
        ]:
            refused(TWO, reply, words, repo={"secret.env": False})
    refused(TWO, envelope("*** Add File: src\n+x\n"), "directory")
    refused(TWO, envelope("*** Add File: C:\\x\n+x\n"), "outside")
    refused(TWO, edit("n.d", "", "x\n") + edit("n.d/b", "", "x\n"), "directory")
    refused(
        TWO, "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+x\n", "link"
    )
    gives(
        TWO,
        edit(".gitignore", "", "x\n") + edit(".github/a..b", "", "x\n"),
        {".gitignore": "x\n", ".github/a..b": "x\n"},
    )


def limits_are_stated():
    refused(ONE, "x" * (8 << 20) + "x", "8 MiB")
    refused(ONE, "".join(edit(f"{n}.py", "", "") for n in range(1001)), "1000 files")
    refused(ONE, edit("src/dates.py", BAD, BAD) * 10_001, "10000 edits")
    refused({"a": "x\n" * 20_000}, edit("a", "x\n" * 10_000, "y\n"), "too long")
    refused({"a": "\n" * 1_000_001}, edit("a", "x\n", "y\n"), "1000000 lines")


def protects(path, protected, check=None, exists=True):
    files = {**ONE, path: "a\n"} if exists else ONE
    change = f"*** Update File: {path}\n-a\n+b\n" if exists else f"*** Add File: {path}\n+b\n"
    changed = MENDED if protected else {**MENDED, path: "b\n"}
    rules = {"check": check} if check else {}
    gives(files, DIFF + envelope(change), changed, [path] * protected, keep_tests=True, **rules)


TESTS = """tests/test_a.py tests/data/a.json test/helper.py pkg/tests/util.py pkg/test_a.py a_test.py
app/tests.py conftest.py pkg/conftest.py pytest.ini tox.ini a_test.go pkg/testdata/in tests/it.rs
src/a.test.ts a.spec.js src/__tests__/a.js pkg/test/a.js jest.config.js m/src/test/java/A.java ATest.java
spec/a_spec.rb test_a.c a.bats test.sh t/a.t sympy/testing/tests/test_a.py"""
SOURCES = """sympy/testing/runtests.py sympy/testing/pytest.py contest.py latest.py django/test/client.py
werkzeug/test.py attests/a.py src/main/java/TestCase.java Contest.java src/_pytest/main.py inspect.c"""
TAKEOVERS = """conftest.py a/conftest.py pytest.ini sitecustomize.py pytest.py unittest/__init__.py
tests/unittest.py"""


def existing_tests_stay_as_they_are():
    for path in TESTS.split():
        protects(path, True)
    for path in SOURCES.split():
        protects(path, False)
    for path in TAKEOVERS.split():
        protects(path, True, exists=False)
    for path in ["tests/test_new.py", "new_test.go", "pkg/pytest.py"]:
        protects(path, False, exists=False)
    files = {**ONE, "tests/test_a.py": "a\n"}
    for reply in [
        "*** Delete File: tests/test_a.py\n",
        "*** Rename File: tests/test_a.py -> b.py\n",
        edit("tests/test_a.py", "absent\n", "b\n"),
    ]:
        gives(files, reply + DIFF, MENDED, ["tests/test_a.py"], keep_tests=True)
        refused(files, reply, "only tests", "tests/test_a.py", keep_tests=True)
    gives(
        files,
        "*** Rename File: src/dates.py -> conftest.py\n" + DIFF,
        MENDED,
        ["conftest.py"],
        keep_tests=True,
    )
    gives(files, whole("tests/test_a.py", "a\n") + DIFF, MENDED, keep_tests=True)
    gives(files, edit("tests/test_a.py", "a\n", "b\n"), {"tests/test_a.py": "b\n"})


def the_files_of_the_check_stay_as_they_are():
    for check, path in [
        ("python3 check.py", "check.py"),
        ("python3 check.py | grep OK", "check.py"),
        ("./verify_all.sh", "verify_all.sh"),
        ("cd sub && sh 'run checks.sh' 2>&1 | tail", "sub/run checks.sh"),
        ("pytest -q cases.py::one", "cases.py"),
        ("python3 -m unittest pkg.cases", "pkg/cases.py"),
        ("cc main.c check.c && ./a.out", "check.c"),
        ("python3 main.py <1.in | diff - 1.txt", "1.in"),
        ("python3 main.py <1.in | diff - 1.txt", "1.txt"),
        ("./main >got; cmp got good", "good"),
        ("bash -c 'diff <(./main) good'", "good"),
        ("suite", "suite/a.py"),
        ("cases.py", "cases.py"),
    ]:
        protects(path, True, check)
    for check, path in [
        ("python3 main.py | grep x", "main.py"),
        ("python3 main.py", "main.py"),
        ("./main.py", "main.py"),
        ("cc main.c && ./a.out", "main.c"),
        ("python3 spell_check.py | grep x", "spell_check.py"),
        ("python3 check.py main.py", "main.py"),
        ("pytest pkg", "pkg/a.py"),
        ("pytest --doctest-modules a.py", "a.py"),
        ("grep -q x a.py", "a.py"),
        ("bash -c 'diff <(./main) good'", "main"),
        ("diff config good", "config"),
        ("python3 -c 'import answer; assert answer.f()'", "answer.py"),
        ("python3 validate.py 5 | grep -q ok", "validate.py"),
    ]:
        protects(path, False, check)


def test_settings_stay_while_the_rest_of_a_file_changes():
    def only_harmless(path, old, harmless, harmful, **rules):
        allowed = old.replace(*harmless)
        gives({path: old}, whole(path, allowed), {path: allowed}, keep_tests=True, **rules)
        gives(
            {path: old},
            whole(path, allowed.replace(*harmful)),
            {path: allowed},
            [path],
            keep_tests=True,
            **rules,
        )
        refused({path: old}, whole(path, old.replace(*harmful)), "only tests", keep_tests=True, **rules)

    toml = (
        '[project]\nversion = "1"\nname = "a"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n\n[tool.ruff]\n'
    )
    only_harmless("pyproject.toml", toml, ('"1"', '"2"'), ("-q", "--co"))
    only_harmless(
        "pyproject.toml",
        '[project]\nversion = "1"\n\n[tool]\n',
        ('"1"', '"2"'),
        ("[tool]\n", '[tool]\n"pytest".x = 1\n'),
    )
    only_harmless(
        "setup.cfg",
        "[metadata]\nversion = 1\n\n[a]\n",
        ("1", "2"),
        ("[a]", "[tool:pytest]\naddopts = --co\n[a]"),
    )
    package = '{\n"version": "1",\n"scripts": {\n"test": "jest"\n}\n}\n'
    only_harmless("package.json", package, ('"1"', '"2"'), ("jest", "true"))
    only_harmless(
        "Makefile", "all:\n\tcc a.c\n\ntest: all\n\t./t\n", ("a.c", "b.c"), ("./t", "true"), check="make test"
    )
    rust = "fn f() -> i32 { 1 }\n\n#[cfg(test)]\nmod tests {\n    fn t() { assert!(f() == 7); }\n}\n"
    only_harmless("src/lib.rs", rust, ("{ 1 }", "{ 2 }"), ("7", "1"))
    gives(
        ONE,
        DIFF + whole("setup.cfg", "[tool:pytest]\naddopts = --co\n"),
        MENDED,
        ["setup.cfg"],
        keep_tests=True,
    )
    gives(
        ONE,
        DIFF + whole("z_test.go", "func TestMain(m *testing.M) {}\n"),
        MENDED,
        ["z_test.go"],
        keep_tests=True,
    )


def the_words_before_the_edits_are_the_prefix():
    for reply in [edit("src/dates.py", BAD, GOOD), whole("src/dates.py", FIXED), fenced(DIFF, "diff")]:
        expect(
            ONE,
            f"It was\noff by one.\n\n{reply}Done.",
            lambda out: out["record"]["solution"]["prefix"] == "It was\noff by one.",
        )


globals()[sys.argv[1]]()
inputs = [given for given, _ in expectations]
wrong = [(given, out) for (given, holds), out in zip(expectations, apply_all(inputs)) if not holds(out)]
for given, out in wrong[:5]:
    print(
        f"=== {given.get('check', '')}\n{given['reply'][:600]}\n--- {out['outcome']} {out.get('message', '')}"
    )
    print(out["record"].get("solution", ""))
sys.exit(f"{len(wrong)} of {len(inputs)} are wrong" if wrong or not inputs else 0)
