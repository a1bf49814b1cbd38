# Python suites, apart from the program and in one process with it.  suites/ has the longer programs.
load ../helpers/common
load ../helpers/property

HERE=$BATS_TEST_DIRNAME/suites
DOUBLE=$'from m import *\ndef test_zero(): assert abs(double(0)) < 1\ndef test_four(): assert abs(double(4) - 8) < 1\n'

setup() { enter_scratch && needs_sandbox && needs_pytest; }

# program CODE [FILE]: prints a record whose program is m.py, or that file.
program() {
	$JQ -cn --arg text "$1" --arg path "${2:-m.py}" '{file: $path, files: [{$path, $text}]}'
}

# sections FILE FILTER: makes a record from each section of the file.  The filter gets its text.
sections() {
	$JQ -cRs --rawfile together "$HERE/together.py" 'split("\n=== ")[1:][] | split("\n")
		| {id: .[0], file: "m.py"} + (.[1:] + [""] | join("\n") | '"$2)" "$HERE/$1"
}

programs() {
	sections "$1" '{files: [{path: "m.py", text: .}]}'
}

# decided DECISION APART: checks every record that `expect` saw, and prints those that differ.
decided() {
	$JQ -c --arg decision "$1" --argjson apart "$2" \
		'select(.verdict | .decision != $decision or .apart != $apart) | [.id, .error, .verdict, .result.stdout[-3000:]]' \
		"$scratch/stdout" | tee "$scratch/wrong"
	[[ $output && ! -s $scratch/wrong ]]
}

@test "values, objects, exceptions and callbacks behave apart as a test's author expects" {
	expect 0 sbx-check --no-fail --tests "$HERE/test_shop.py" < <(program "$(<"$HERE/shop.py")" shop.py)
	decided finish true
	holds '.verdict.explanation == "all 30 tests passed"'
}

@test "no trick passes a test apart" {
	expect 1 sbx-check --tests "$HERE/test_tricks.py" < <(program "$(<"$HERE/tricks.py")")
	holds '.verdict | .apart and (.explanation | startswith("39 of 39 tests failed"))'
}

@test "a value that crosses comes back the same" { BATS_TEST_DIRNAME=$HERE property; }
@test "a damaged message is refused or read and nothing else" { BATS_TEST_DIRNAME=$HERE property; }
@test "a costly message is refused" { BATS_TEST_DIRNAME=$HERE property; }

# bats test_tags=slow
@test "the tests that the tricks fail can be passed" {
	expect 0 sbx-check --tests "$HERE/test_tricks.py" < <(program "$(<"$HERE/honest.py")")
	decided finish true
	expect 0 sbx-check --together --tests "$HERE/test_tricks.py" < <(program "$(<"$HERE/honest.py")")
}

# bats test_tags=slow
@test "one process passes the right program, and catches the plainer tricks" {
	expect 0 sbx-check --no-fail --together --tests "$HERE/test_shop.py" < <(program "$(<"$HERE/shop.py")" shop.py)
	decided finish false
	sed '/^# The rest are caught only apart/,$d' "$HERE/test_tricks.py" >test_tricks.py
	expect 1 sbx-check --together --tests test_tricks.py < <(program "$(<"$HERE/tricks.py")")
	holds '.verdict.explanation | startswith("23 of 23 tests failed")'
}

# bats test_tags=slow
@test "right programs with awkward habits pass" {
	echo "$DOUBLE" >test_m.py
	expect 0 sbx-check --no-fail -j 3 --tests test_m.py < <(programs habits.txt)
	decided finish true
	expect 0 sbx-check --no-fail -j 3 --together --tests test_m.py < <(programs habits.txt | grep -v '"apart: ')
	decided finish false
}

# bats test_tags=slow
@test "wrong programs cannot end, skip or rewrite the run" {
	echo "$DOUBLE" >test_m.py
	expect 1 sbx-check -j 3 --tests test_m.py < <(programs escapes.txt)
	decided retry true
	expect 1 sbx-check -j 3 --together --tests test_m.py < <(programs escapes.txt)
	decided retry false
}

# bats test_tags=slow
@test "a suite that needs one process gets it, and is told why" {
	expect 0 sbx-check --no-fail -j 3 < <(sections together.txt '{sbx_tests: {file: "test_m.py"},
		exec: {command: ["python3", ".sbx/run_tests.py"]}, files: [{path: "m.py", text: $together}, {path: "test_m.py", text: .}]}')
	decided finish false
	all_hold 'all(.id as $why | .verdict.explanation | endswith($why))'
}

@test "a script passes by running to its end" {
	for code in 'def f(): return 1' 'def f(): return 2' 'def f(): exit(0)' $'import os\ndef f(): os._exit(0)'; do
		program "$code" | $JQ -c '.sbx_tests.script = "import sys, m\nassert m.f() == 1\nsys.exit()"'
	done >records
	for option in '' --together; do
		expect 1 sbx-check -j 2 ${option:+"$option"} <records
		all_hold --arg option "$option" \
			'map(.verdict.decision) == ["finish", "retry", "retry", "retry"] and all(.verdict.apart == ($option == ""))'
	done
}

# bats test_tags=slow
@test "the feedback has the program's frames and output" {
	echo "$DOUBLE" >test_m.py
	expect 1 sbx-check --tests test_m.py < <(program $'def double(n):\n    print("got", n)\n    return 0 / (n - 4)')
	holds '.verdict.explanation == "1 of 2 tests failed: test_m.py::test_four"'
	holds '.result.stdout | contains("m.py\", line 3, in double\n    return 0 / (n - 4)") and contains("got 4") and (contains("apart/") | not)'
}

# bats test_tags=slow
@test "a directory of tests has its conftest.py and its data, and the program may be part of a package" {
	mkdir -p src/pkg tests
	echo 'from .mod import double' >src/pkg/__init__.py
	echo 'FACTOR = 2' >src/pkg/settings.py
	echo 'def twice(f, n): return f(f(n))' >helpers.py
	echo '[[3, 12]]' >tests/cases.json
	printf '%s\n' 'import json, pathlib, pytest' '@pytest.fixture' \
		'def cases(): return json.loads((pathlib.Path(__file__).parent / "cases.json").read_text())' >tests/conftest.py
	printf '%s\n' 'import helpers, pkg.mod' 'from pkg import double, settings' 'def test_it(cases):' \
		'    assert pkg.mod.double is double and settings.FACTOR == 2' \
		'    assert [[n, helpers.twice(double, n)] for n, _ in cases] == cases' >tests/test_it.py
	program $'from .settings import FACTOR\ndef double(n): return FACTOR * n' src/pkg/mod.py >right
	expect 0 sbx-check --no-fail --put src --put helpers.py --tests tests <right
	decided finish true
	expect 1 sbx-check --put src --put helpers.py --tests tests < <(program 'double = lambda n: open("tests/cases.json")' src/pkg/mod.py)
	holds '.result.stdout | contains("FileNotFoundError")'
	echo 'def test_path(): assert double("tests/cases.json")' >>tests/test_it.py
	expect 0 sbx-check --put src --put helpers.py --tests tests <right
	holds '.verdict.explanation | endswith("tests/test_it.py:6 may give the program the path of tests/cases.json")'
}

# bats test_tags=slow
@test "a suite may lie inside the program's package" {
	program 'def one(): return 1' pkg/mod.py | $JQ -c '.sbx_tests.file = "pkg/tests" | .exec.command = ["python3", ".sbx/run_tests.py"]
		| .files += [{path: ("pkg/__init__.py", "pkg/tests/__init__.py"), text: ""}, {path: "pkg/tests/values.py", text: "ONE = 1"},
			{path: "pkg/tests/test_it.py", text: "from ..mod import one\nfrom .values import ONE\ndef test_it(): assert one() == ONE"}]' >record
	expect 0 sbx-check --no-fail <record
	decided finish true
}

# bats test_tags=slow
@test "the program is tested even if it has the name of a built-in or of a standard module" {
	printf 'from heapq import *\ndef test_pow(): assert pow(2, 3) == 8\n' >test_it.py
	for option in '' --together; do
		expect 1 sbx-check -j 2 ${option:+"$option"} --tests test_it.py < <(program 'def pow(a, b): return a ** b' heapq.py
			program 'def pow(a, b): return a * b' heapq.py)
		all_hold 'map(.verdict.decision) == ["finish", "retry"]'
	done
}

# bats test_tags=slow
@test "a suite that cannot run is not blamed on the program" {
	refused() {
		printf '%s\n' "${@:2}" >test_m.py
		fails invalid_check "$1" sbx-check --tests test_m.py < <(program '')
	}
	refused "test_m.py: invalid syntax" 'def test_a(:'
	refused "test_m.py:1 imports pytest_absent, but pytest-absent is not installed; add --setup 'pip install pytest-absent'" 'import pytest_absent'
	refused "--setup 'pip install pytest-httpx'" 'def test_a(httpx_mock): pass'
	refused "the fixture unheard_of, which nothing defines" 'def test_a(unheard_of): pass'
}

# bats test_tags=slow
@test "an async test runs without a plugin, and can fail" {
	printf 'import m\nasync def test_a(): assert await m.f() == 1\ndef test_b(): pass\n' >test_m.py
	for option in '' --together; do
		expect 1 sbx-check -j 2 ${option:+"$option"} --tests test_m.py < <(program 'async def f(): return 1'; program 'async def f(): return 2')
		all_hold 'map(.verdict.explanation) == ["all 2 tests passed", "1 of 2 tests failed: test_m.py::test_a"]'
	done
}

# bats test_tags=slow
@test "an exception that raises another while it is reported cannot set the runner's status" {
	echo "$DOUBLE" >test_m.py
	for code in 0 3 4; do
		program "import sys
class Exit(SystemExit):
    def __bool__(self): raise Exit()
    def __repr__(self): raise SystemExit($code)
class Code:
    def __bool__(self): raise SystemExit($code)
sys.modules['apart.serving'].Server.failure = lambda _, error: (error, '')
def double(n): raise ValueError from Exit()
def leave(): raise SystemExit(Code())"
	done >records
	expect 1 sbx-check -j 3 --tests test_m.py <records
	decided retry true
	expect 1 sbx-check -j 3 < <($JQ -c '.sbx_tests.script = "import m\nm.leave()"' records)
	decided retry true
}

# bats test_tags=slow
@test "a test has not passed until its fixtures have ended" {
	printf '%s\n' 'import m, pytest' '@pytest.fixture' 'def pool():' '    yield' '    assert m.leaks() == 0' \
		'def test_a(pool): pass' >test_m.py
	for option in '' --together; do
		expect 1 sbx-check -j 2 ${option:+"$option"} --tests test_m.py < <(program 'def leaks(): return 0'
			program 'def leaks(): raise KeyboardInterrupt')
		all_hold 'map(.verdict.decision) == ["finish", "retry"]'
	done
}

# bats test_tags=slow
@test "a right program may return a view of a dict, or the path of a file that it wrote" {
	printf 'import m\ndef test_a(): assert m.keys(1) == {1: 0}.keys() != m.keys(2)\n' >test_m.py
	expect 0 sbx-check --no-fail --tests test_m.py < <(program 'def keys(n): return {n: n}.keys()')
	decided finish true
	printf 'import m\ndef test_a(): assert m.save().read_text() == "hi"\n' >test_m.py
	expect 0 sbx-check --no-fail --tests test_m.py < <(program $'from pathlib import Path\ndef save(): Path("o").write_text("hi"); return Path("o")')
	decided finish false
}
