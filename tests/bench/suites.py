"""A small Python suite, run apart from its program, beside plain pytest with no sandbox."""

from pathlib import Path

from measure import medians, ratio, sh

SUITE = "from adder import add\n" + "".join(
    f"def test_{n}(): assert add({n}, 1) == {n + 1}\n" for n in range(3)
)


def bench_suite():
    Path("adder.py").write_text("def add(a, b): return a + b\n")
    Path("test_adder.py").write_text(SUITE)
    check = "sbx-check -n --put adder.py --file adder.py --tests test_adder.py"
    assert sh(f"{check} --jq .verdict.apart") == "true\n"
    ours, plain = medians(
        check, "python3 -B -m pytest -q -p no:cacheprovider test_adder.py", runs=2, warmup=1
    )
    ratio("a three-test suite, apart / plain pytest", ours, plain, 1.5)
