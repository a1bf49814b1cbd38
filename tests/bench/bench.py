"""Times our tools beside their peers, in the same run, and prints the ratios.

usage: bench.py [NAME...]

sbx-performance(7) explains the method. The status is 1 if a target is missed.
"""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "doubles"))
import model

HERE = Path(__file__).resolve().parent
ROUNDS = 10
BWRAP = (
    "bwrap --unshare-all --die-with-parent --new-session --ro-bind /usr /usr --ro-bind /etc /etc"
    " --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64"
    " --proc /proc --dev /dev --tmpfs /tmp"
)
missed = []


def sh(line, **options):
    return subprocess.run(line, shell=True, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def medians(*commands, runs=30, options=()):
    """The median milliseconds of each. Short rounds take turns, since a machine's speed drifts."""
    times = [[] for _ in commands]
    for _ in range(ROUNDS):
        hyperfine = ["hyperfine", "--warmup=2", f"--runs={runs}", "--export-json=times.json", *options]
        hyperfine += [] if "--shell=sh" in options else ["-N"]
        done = subprocess.run([*hyperfine, *commands], capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        for own, result in zip(times, json.loads(Path("times.json").read_text())["results"], strict=True):
            own += result["times"]
    return [statistics.median(own) * 1000 for own in times]


def report(what, figure, target, unit, detail):
    if figure > target:
        missed.append(what)
    verdict = "MISSED" if figure > target else "ok"
    print(f"{what:44} {figure:6.2f}{unit:3} at most {target:4}{unit:3} {verdict:6} {detail}", flush=True)


def ratio(what, ours, theirs, target):
    report(what, ours / theirs, target, "x", f"{ours:.2f} ms / {theirs:.2f} ms")


def serve_model(*replies):
    server = model.start(os.devnull, list(replies))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY="bench", OPENAI_MODEL="m", no_proxy="127.0.0.1")
    return url


def bench_llm():
    url = serve_model("```python\nprint(1)\n```")
    sh("llm-gen --dry-run -o body.json task 2>/dev/null")
    curl = f"curl -sf -H 'Content-Type: application/json' --data-binary @body.json {url}/chat/completions"
    ratio("llm-gen / curl", *medians("llm-gen task", curl), 1.5)


def bench_loop():
    """Every stage runs. Only two bare runs of Python are taken off, not the model's time."""
    reply = {"imports": "import sys", "code": "print(1)", "explanation": "no", "decision": "retry"}
    serve_model(json.dumps(reply))
    loops = [f"sbx-loop --attempts {count} task" for count in (1, 5)]
    one, five, python = medians(*loops, "python3 -c 'import sys'", runs=2, options=["--ignore-failure"])
    record = json.loads(sh("sbx-loop --json --attempts 5 task 2>/dev/null || true"))
    assert record["usage"]["calls"] == 10 and record["result"]["stdout"] == "1\n", record
    report("sbx-loop's own time, first attempt", one - 2 * python, 150, "ms", "with start, create and delete")
    report("sbx-loop's own time, each further attempt", (five - one) / 4 - 2 * python, 150, "ms", "")


def bench_exec():
    sh("sbx-create -s box")
    ratio("exec / one-shot bubblewrap", *medians("sbx-exec -s box -- true", f"{BWRAP} true"), 0.5)
    python = "python3 -c pass"
    ratio("exec of Python / bare Python", *medians(f"sbx-exec -s box -- {python}", python), 1.25)


def make_runc_bundle():
    for folder in "usr", "proc", "dev", "sys":
        Path("bundle/rootfs", folder).mkdir(parents=True)
    for link in "bin", "lib", "lib64":
        Path("bundle/rootfs", link).symlink_to(f"usr/{link}")
    sh("runc spec --bundle bundle" + (" --rootless" if os.geteuid() else ""))
    config = json.loads(Path("bundle/config.json").read_text())
    config["process"].update(terminal=False, args=["true"])
    config["mounts"].append({"destination": "/usr", "source": "/usr", "options": ["rbind", "ro"]})
    # Relative, so that runc's cgroup lies beneath our own.
    config["linux"]["cgroupsPath"] = "" if os.geteuid() else f"bench-{os.getpid()}"
    Path("bundle/config.json").write_text(json.dumps(config))
    return f"runc --root {shlex.quote(os.path.abspath('runc'))} run --bundle bundle bench"


def bench_new():
    new = "sbx-exec --new -- true"
    ratio("create, run and delete / one-shot bubblewrap", *medians(new, f"{BWRAP} true"), 1.0)
    ratio("create, run and delete / runc run", *medians(new, make_runc_bundle(), runs=10), 0.2)


def bench_setup():
    setup = "--setup 'for n in $(seq 1024); do head -c 1M /dev/zero >$n; done'"
    sh(f"sbx-create -s made {setup} 2>/dev/null")
    creates = f"sbx-create -s made {setup}", "sbx-create -s made"
    times = medians(*creates, options=["--prepare", "sbx-delete -s made"])
    ratio("create from a 1 GiB set-up / plain create", *times, 2.0)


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


def crawl_python_docs():
    server = [sys.executable, "-B", HERE.parent / "doubles/files.py", "/usr/share/doc/python3/html"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as site:
        try:
            start = f"http://127.0.0.1:{int(site.stdout.readline())}/library/index.html"
            sh(f"no_proxy=127.0.0.1 doc-crawl --max-pages 1000 -o pages {start}")
        finally:
            site.terminate()
    return [json.loads(line) for line in Path("pages").read_bytes().splitlines()]


def bench_docs():
    pages = crawl_python_docs()
    questions = [line.split("\t") for line in (HERE / "questions.tsv").read_text().splitlines()[1:]]
    tasks = "".join(json.dumps({"task": task}) for _, task in questions)
    first, room = [], 30000
    for page in pages:
        first += [page["source"]] * (room > 0)
        room -= len(page["text"])

    def misses(contexts):
        pairs = zip(questions, contexts, strict=True)
        return [name for (name, _), got in pairs if not any(s.endswith(f"/{name}.html") for s in got)]

    def picked(budget):
        lines = sh(f"doc-pick --budget {budget} --jq '[.context[].source]' pages", input=tasks).splitlines()
        return misses(map(json.loads, lines))

    wrong = picked(30000)
    detail = (
        f"{len(wrong)} of {len(questions)} over {len(pages)} pages {wrong}; with --budget 3000, "
        f"{len(picked(3000))}; the first 30,000 characters, {len(misses([first] * len(questions)))}"
    )
    report("doc-pick misses the right page", 100 * len(wrong) / len(questions), 10, "%", detail)
    for name, copies in ("few", 1), ("many", 10):
        Path(name).write_text("".join(json.dumps(page) for page in pages[::10]) * copies)
    Path("task").write_text(json.dumps({"task": questions[0][1]}))
    times = medians("doc-pick many <task", "doc-pick few <task", runs=1, options=["--shell=sh"])
    ratio("doc-pick, ten times the pages", *times, 11)


def main():
    benches = {name[6:]: bench for name, bench in globals().items() if name.startswith("bench_")}
    if set(sys.argv[1:]) - set(benches):
        sys.exit(f"the benchmarks are: {' '.join(benches)}")
    scratch = tempfile.mkdtemp(prefix="sbx-bench.")
    os.chdir(scratch)
    # The system's Python and curl, which are also the guest's.
    ours = os.path.dirname(shutil.which("sbx-exec"))
    os.environ.update(SBX_STATE_DIR=f"{scratch}/state", SBX_CACHE_DIR=f"{scratch}/cache")
    os.environ["PATH"] = f"{ours}:/usr/bin:/usr/sbin:{os.environ['PATH']}"
    try:
        for name in sys.argv[1:] or benches:
            benches[name]()
    finally:
        sh("sbx-list | sbx-delete && sbx-cache --prune")
        shutil.rmtree(scratch)
    sys.exit(bool(missed))


main()
