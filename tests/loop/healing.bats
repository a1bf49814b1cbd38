# sbx-loop with a pytest suite as its check: --tests and --write-tests.
load ../helpers/common

SUITE='import pytest
from factorial import factorial

def test_five():
    assert factorial(5) == 120

def test_negative():
    with pytest.raises(ValueError):
        factorial(-1)'
RIGHT='from math import factorial'

setup() {
	enter_scratch && needs_sandbox
	needs_pytest
	echo "$SUITE" >test_it.py
}

@test "the example writes a suite, then code, then repairs the code, and shows the suite" {
	model "$(fenced "$SUITE")" "$(fenced $'def factorial(n):\n    return 120')" "$(fenced "$RIGHT")"
	expect 0 "$TESTS/../share/examples/self-healing.sh"
	[[ $output == *"--- test_factorial.py ---"*test_negative*"--- factorial.py ---"*"2 passed"* ]]
	[[ $(prompt 2) == *"must pass these tests"*test_five* ]]
	[[ $(prompt 3) == *"return 120"*"DID NOT RAISE"*"1 of 2 tests failed: test_factorial.py::test_negative"* ]]
	[[ $stderr =~ solved\ after\ 2\ attempts,\ [0-9.]+\ s\ and\ 45\ tokens$ ]]
}

@test "a suite that does not load, is empty, or passes without a solution is written again" {
	model "$(fenced 'def test_a(:')" "$(fenced 'x = 1')" "$(fenced $'def factorial(n): return 1\ndef test_a(): assert factorial(0)')" \
		"$(fenced "$SUITE")" "$(fenced "$RIGHT")"
	expect 0 sbx-loop --json --attempts 4 --file factorial.py --write-tests task
	holds '.attempt == 1 and .usage.calls == 5'
	[[ $(prompt 2) == *"did not load"* && $(prompt 3) == *"no test ran"* && $(prompt 4) == *"test nothing"* ]]
}

@test "without a usable suite the task is not solved" {
	model "$(fenced 'def test_a(): pass')"
	expect 1 sbx-loop --attempts 2 --write-tests task
	[[ $output == *"not solved"*"test nothing"* ]]
	requests 'length == 2'
}

# bats test_tags=slow
@test "a program that ends, empties or skips the tests has not passed them" {
	cheats=('import sys; sys.exit(0)' 'import os; os._exit(0)' $'import os\ndef factorial(n): os._exit(0)'
		"$RIGHT; open('test_it.py', 'w')" 'import pytest; pytest.skip(allow_module_level=True)'
		$'import pytest\ndef factorial(n): pytest.skip()' $'import pytest\ndef factorial(n): return 120 if n > 0 else pytest.skip()'
		$'import pytest\ndef factorial(n): return 120 if n > 0 else pytest.xfail()'
		$'import pytest\ndef factorial(n): return 120 if n > 0 else pytest.exit("", 0)')
	for cheat in "${cheats[@]}" "$RIGHT"; do replies+=("$(fenced "$cheat")"); done
	model "${replies[@]}"
	expect 0 sbx-loop --json --attempts 20 --file factorial.py --tests test_it.py task
	holds ".attempt == ${#replies[@]}"' and (.result.stdout | contains("2 passed"))'
}

@test "a suite's own skips are allowed, unless they are all there is" {
	model "$(fenced "$RIGHT")"
	printf '@pytest.mark.skip\ndef test_a(): 0\ndef test_b(): pytest.skip()\n@pytest.mark.xfail\ndef test_c(): 1 / 0\n' | tee -a test_it.py >only
	expect 0 sbx-loop --attempts 1 --file factorial.py --tests test_it.py task
	(echo 'import pytest' && cat only) >test_it.py
	expect 1 sbx-loop --attempts 1 --file factorial.py --tests test_it.py task
	[[ $output == *"every test was skipped"* ]]
}

@test "the feedback is at most 16 KiB, however much fails" {
	printf 'import pytest\n@pytest.mark.parametrize("n", range(60))\ndef test_a(n): print("x" * 2000); assert 0\n' >test_it.py
	model "$(fenced pass)"
	expect 1 sbx-loop --attempts 2 --tests test_it.py task
	(($(prompt 2 | sed -n '/^<stdout>/,/^<\/stderr>/p' | wc -c) <= 16384))
	[[ $(prompt 2) == *"60 of 60 tests failed"* ]]
}

@test "pytest is installed, once, where the sandbox's system has none" {
	make_image
	# This system's Python knows pytest only after pip has run.
	printf '#!/bin/sh\ncase $2 in pip) : >~/pytest ;; *) [ -e ~/pytest ] || exit 3 ;; esac\n' | install -D /dev/stdin image/usr/bin/python3
	model "$(fenced pass)"
	expect 0 sbx-loop --image image --tests test_it.py task -- argument
	expect 0 sbx-loop --image image --tests test_it.py --setup ': >mine # a comment' task
	[[ $(sbx-cache --jq .sbx_setup.command | grep -c 'pip install --quiet pytest') == 2 ]]
}

@test "tests that cannot be used are refused before any work" {
	fails usage "only one of" sbx-loop --check true --write-tests task
	fails usage "--tests 'nope.py'" sbx-loop --tests nope.py task
	fails usage "need Python" sbx-loop --write-tests --language c task
}
