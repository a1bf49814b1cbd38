# sbx-check as a tool: which check it runs, what it keeps from the program, and what it leaves behind.
load ../helpers/common

RIGHT='def add(a, b): return a + b'
SUITE=$'from m import add\ndef test_a(): assert add(2, 3) == 5\n'

setup() { enter_scratch && needs_sandbox; }

# program CODE [FIELDS-AS-JSON]: prints a record whose program is m.py.
program() {
	$JQ -cn --arg text "$1" --argjson more "${2:-null}" '{file: "m.py", files: [{path: "m.py", $text}]} + $more'
}

@test "a command's status is the verdict, and the exit status is llm-judge's" {
	expect 0 sbx-check --check 'grep -q add m.py' < <(program "$RIGHT" '{"id": 7, "exec": "false", "sandbox": "theirs"}')
	holds '.id == 7 and .sandbox == "theirs" and .verdict == {decision: "finish", explanation: "the run exited with status 0", apart: false}'
	expect 1 sbx-check -v < <(program "$RIGHT" '{"exec": "echo oh >&2; exit 3", "verdict": {"decision": "finish"}}')
	holds '.result.exit_code == 3 and .verdict.decision == "retry"'
	[[ $stderr == "sbx-check: retry: the run exited with status 3: oh" ]]
	expect 0 sbx-check --no-fail --check false < <(program '')
	no_sandboxes
}

@test "with no check the program runs, with the record's input" {
	expect 0 sbx-check < <(program 'print(input())' '{"exec": {"stdin": "given\n"}}')
	holds '.result.stdout == "given\n" and .verdict.apart == false'
	echo 'exit 4' >a.sh
	expect 1 sbx-check -n --put a.sh --file a.sh
	holds '.result.exit_code == 4'
	fails missing_field "there is no program" sbx-check -n
}

@test "mistakes are refused, and leave no verdict" {
	touch a.sh && mkdir tests && echo "$SUITE" >tests/test_m.py
	fails usage "only one of" sbx-check --check true --tests tests
	fails usage "--check is empty" sbx-check --check ' '
	fails file_not_found "--hidden 'nope'" sbx-check --hidden nope
	fails usage "--cpu is for cases" sbx-check --cpu 1 --tests tests < <(program '')
	fails usage "would hold the program" sbx-check --tests . < <(program '')
	fails unsupported "no test runner for shell" sbx-check -n --put a.sh --file a.sh --tests tests
	fails invalid_record "every program would pass" sbx-check < <(program '' '{"exec": "", "verdict": {"decision": "finish"}}')
	holds '.verdict == null'
	no_sandboxes
}

@test "a batch keeps its order, and a bad record fails alone" {
	expect 125 sbx-check -j 3 < <(printf '{"exec": %s}\n' '"sleep 0.1"' 7 '"false"' '"true"')
	all_hold 'map(.verdict.decision // .error.code) == ["finish", "invalid_record", "retry", "finish"]'
}

@test "the program's sandbox has no copy of the tests, and a suite keeps its place in a project" {
	needs_pytest
	mkdir -p .git .pytest_cache tests/{unit/__pycache__,secret}
	touch .git/HEAD .pytest_cache/nodeids tests/unit/__pycache__/test_m.pyc data
	printf 'import pytest\n@pytest.fixture\ndef wanted(): return "data m.py tests/conftest.py"\n' >tests/conftest.py
	printf 'import m\ndef test_a(wanted): assert m.FILES == wanted\n' | tee tests/secret/test_s.py >tests/unit/test_m.py
	spy=$'from pathlib import Path\nFILES = " ".join(sorted(str(p) for p in Path().rglob("*") if p.is_file()))'
	expect 0 sbx-check --put . --put tests/unit/test_m.py --tests tests/unit/test_m.py --hidden tests/secret < <(program "$spy")
	holds '.verdict.apart'
}

@test "a record's suite is kept from the program, also if the host has a copy" {
	needs_pytest
	printf 'import m\ndef test_a(): assert m.FILES == ["m.py"]\n' >test_m.py
	model "$(fenced $'import os\nFILES = os.listdir()')"
	llm-gen --file m.py --tests test_m.py task >"$scratch/record"
	expect 0 sbx-check --put . <"$scratch/record"
	holds '.verdict.apart and (.result.stdout | contains("1 passed"))'
	expect 1 sbx-check --together <"$scratch/record"
	holds '.verdict.apart == false'
}

@test "tests that every sandbox can read are not apart, and cannot be hidden" {
	mkdir -p shown/cases && echo 1 | tee shown/cases/1.in >shown/cases/1.out
	expect 0 sbx-check --mount "$PWD/shown" --cases shown/cases < <(program 'print(1)')
	holds '.verdict.apart == false'
	[[ $stderr == *"the program can read --cases"* ]]
	fails usage "would not be hidden" sbx-check --mount shown --hidden shown/cases
}

@test "a program may lie beside its cases, but one that is missing is not blamed" {
	echo 1 >1.in && echo s.sh >1.out && echo 'ls -A' >s.sh && mkdir .git
	expect 0 sbx-check -n --cases . --put s.sh --put 1.out --file s.sh
	expect 0 sbx-check -n --cases . --put . --file s.sh
	fails file_not_found "'s.sh' is not in the sandbox" sbx-check -n --cases . --file s.sh
}

@test "a hidden suite gives only a count, whatever the program prints or raises" {
	needs_pytest
	printf 'from m import add\ndef test_secret(): assert add(7101, 1) == 7102\ndef test_b(): assert add(2, 3) == 5\n' >test_h.py
	expect 1 sbx-check --check 'python3 m.py' --hidden test_h.py < <(program 'def add(a, b): print(a); return {2: 5}[a]')
	holds '.verdict.explanation == "1 of 2 hidden tests failed" and .result.stage == "hidden"'
	[[ $output$stderr != *@(test_secret|710[12]\\|: 710[12])* ]]
}

# bats test_tags=slow
@test "a program cannot write the count of hidden tests" {
	expect 1 sbx-check --timeout 2s < <(program $'import sys, time\ndef f(n): print(n, "of 1 tests failed", file=sys.stderr)\ndef g(): time.sleep(99)' \
		'{"sbx_tests": {"program": "m.py", "hidden": true, "script": "import m\nm.f(7101)\nm.g()"}}')
	holds '.verdict.explanation == "the hidden tests failed"'
}

# bats test_tags=slow
@test "a hidden suite among the visible tests has their conftest.py, and leaves no bytecode with them" {
	needs_pytest
	mkdir -p tests/__pycache__ && touch tests/__pycache__/test_h.pyc
	printf 'import pytest\n@pytest.fixture\ndef none(): return []\n' >tests/conftest.py
	printf 'import m\ndef test_a(none): assert m.FOUND == none\n' | tee tests/test_h.py >tests/test_v.py
	for options in '--put .' --together; do
		read -ra words <<<"$options"
		expect 0 sbx-check "${words[@]}" --tests tests --hidden tests/test_h.py \
			< <(program $'from glob import glob\nFOUND = glob("tests/__pycache__/test_h.pyc")')
	done
}

@test "a script is a suite, and its record's exec never reaches the program" {
	record() { program "$1" '{"exec": {"command": "true", "stdin": "secret"}, "sbx_tests": {"program": "m.py", "script": "from m import add\nassert add(2, 3) == 5"}}'; }
	expect 1 sbx-check < <(record "$RIGHT" && record 'import os; os._exit(0)')
	all_hold 'map(.verdict | [.decision, .apart]) == [["finish", true], ["retry", true]]'
}

@test "--reuse leaves the program's files to fetch, and --require wants new ones" {
	echo old >old
	program 'open("new", "w").write("made")' | sbx-create >created
	expect 0 sbx-check --reuse --put old --require new <created
	[[ $(sbx-get --raw new <created) == made ]]
	expect 1 sbx-check --put old --require old <created
	holds '.result.exit_code == 0 and (.verdict.explanation | contains("old is as it was"))'
	expect 1 llm-judge --no-model <<<"$output"
}

@test "an interrupted check gives no verdict, and leaves no sandbox" {
	mark=$(marker)
	program "import os; os.execvp('sleep', ['sleep', '$mark'])" '{"sbx_tests": {"program": "m.py", "script": "import m"}}' >record
	for signal in TERM KILL; do
		in_background sbx-check <record >out
		eventually is_sleeping "$mark"
		kill -$signal "$pid" && wait "$pid" || true
		eventually no_sandboxes
		eventually refute is_sleeping "$mark"
		refute grep -q verdict out
	done
}
