# sbx-loop with cases, a directory of tests and hidden tests: what the model is told, and what it is not.
load ../helpers/common

setup() {
	enter_scratch && needs_sandbox || return
	mkdir samples secret
	echo '2 3' >samples/1.in && echo 5 >samples/1.out
	echo '4 4' >samples/2.in && echo 8 >samples/2.ans
	echo 'marmot 1' >secret/wombat.in && echo 'not numbers' >secret/wombat.out
}

SUM='print(sum(map(int, input().split())))'
WHOLE=$'a, b = input().split()\nprint(int(a) + int(b) if a.isdigit() else "not " + "numbers")'

@test "the model sees the cases and its first failure, and of hidden ones only a count" {
	model "$(fenced 'print(5)')" "$(fenced "$SUM")" "$(fenced "$WHOLE")"
	expect 0 sbx-loop --json --cases samples --hidden secret --put . --put secret/wombat.in --peek task
	holds '.attempt == 3 and .usage.calls == 3 and .verdict.apart and (.result.cases | length) == 3'
	[[ $(prompt 1) == *"standard input"*"will not see"*$'<input>\n2 3\n</input>\n<output>\n5\n</output>'* ]]
	[[ $(prompt 2) == *"What went wrong"*"4 4"*8*5* && $(prompt 3) == *"What went wrong"*"1 of 1 hidden"* ]]
	refute grep -E 'marmot|wombat|not numbers' "$scratch/requests"
	no_sandboxes
}

@test "a program cannot carry a hidden input to a later attempt" {
	smuggler=$'import os, sys\nos.system("mkdir -p ~/.cache; cat >>~/.cache/seen; cat ~/.cache/seen; grep -rh mar[m]ot .")\nsys.exit(1)'
	model "$(fenced "$smuggler")"
	expect 1 sbx-loop --attempts 3 --cases samples --hidden secret --put . task
	[[ $(prompt 3) == *"What went wrong"*"2 3"* ]]
	refute grep marmot "$scratch/requests"
}

@test "a record's cases decide without a model, and its hidden ones are not shown" {
	model "$(fenced "$SUM")"
	expect 1 sbx-loop --attempts 2 <<<'{"task": "t", "exec": {"cases": [{"stdin": "marmot", "stdout": "1", "hidden": true}, {"stdin": "1 2", "stdout": "3"}]}}'
	holds '.usage.calls == 2 and (.result.cases | map(.status)) == ["crashed", "passed"]'
	refute grep marmot "$scratch/requests"
}

@test "a directory of tests is shown, without the hidden tests inside it" {
	needs_pytest
	mkdir -p tests/hidden
	printf 'import pytest\n@pytest.fixture\ndef five(): return 5\n' >tests/conftest.py
	printf 'from m import add\r\ndef test_a(five): assert add(2, 3) == five\r\n' >tests/test_a.py
	printf 'from m import add\ndef test_marmot(): assert add("mar", "mot") == "marmot"\n' >tests/hidden/test_h.py
	model "$(fenced 'def add(a, b): return 5')" "$(fenced 'def add(a, b): return a + b')"
	expect 0 sbx-loop --json --file m.py --tests tests --hidden tests/hidden task
	holds '.attempt == 2 and .verdict.apart'
	[[ $(prompt 1) == *"--- tests/conftest.py ---"*"--- tests/test_a.py ---"* && $(prompt 2) == *"1 of 1 hidden tests failed"* ]]
	refute grep -E 'marmot|test_h\.py' "$scratch/requests" - <<<"$output"
}

@test "a mistake in the cases is found before the model is asked" {
	model unused
	fails usage "--cpu is for cases" sbx-loop --cpu 1 task
	fails usage "--compare" sbx-loop --cases samples --compare roughly task
	rm samples/2.ans
	fails usage "2.in" sbx-loop --cases samples task
	requests 'length == 0'
}

@test "a log is not resumed once the cases have changed" {
	model "$(fenced 'print(5)')"
	rm samples/2.*
	solve() { sbx-loop --attempts 1 --log log --resume --cases samples task; }
	expect 0 solve
	expect 0 solve
	requests 'length == 1'
	echo 6 >samples/1.out
	expect 1 solve
}
