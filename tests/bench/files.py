"""A record that lists many files, beside the same files as a folder."""

import json
from pathlib import Path

from measure import medians, ratio, sh

COUNT = 20_000


def bench_files():
    files = [{"path": f"many/{n // 100}/{n}.py", "text": f"print({n})\n" * 20} for n in range(COUNT)]
    for file in files:
        Path(file["path"]).parent.mkdir(parents=True, exist_ok=True)
        Path(file["path"]).write_text(file["text"])
    Path("many.json").write_text(json.dumps({"files": files}))
    lines = "sbx-exec --new -i {} <many.json", "sbx-exec --new --put many {}"
    for line in lines:
        assert int(sh(line.format("--raw -c 'find many -type f | wc -l'"))) == COUNT
    times = medians(*(line.format("-- true") for line in lines), runs=1, warmup=0, options=["--shell=sh"])
    ratio("20,000 files in a record / as a folder", *times, 2.0)
