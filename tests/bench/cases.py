"""Many small cases of one C program, beside running that program with no sandbox."""

import shutil
from pathlib import Path

from measure import medians, ratio, sh

COUNT = 1000
PROGRAM = """#include <stdio.h>
int main(void) { long a, b; return scanf("%ld %ld", &a, &b) != 2 || printf("%ld\\n", a + b) < 0; }
"""
# One process for each case and none besides, with no limits and no measuring. The shell compares.
BARE = """cc -O2 -o sum sum.c || exit
for input in cases/*.in; do
    got=$(./sum <"$input") && read -r wanted <"${input%.in}.out" && [ "$got" = "$wanted" ] || exit
done
"""


def bench_cases():
    Path("cases").mkdir()
    for number in range(COUNT):
        Path(f"cases/{number}.in").write_text(f"{number} {number}\n")
        Path(f"cases/{number}.out").write_text(f"{2 * number}\n")
    Path("sum.c").write_text(PROGRAM)
    Path("bare.sh").write_text(BARE)
    check = "sbx-check -n --put sum.c --file sum.c --cases cases --cpu 1"
    assert sh(f"{check} --jq .verdict.explanation") == f"all {COUNT} cases passed\n"
    ours, bare = medians(check, "sh bare.sh", runs=2, warmup=0)
    ratio(f"{COUNT} cases of a C program / bare", ours, bare, 2)
    shutil.rmtree("cases")
