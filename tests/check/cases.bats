# Cases: where they come from, how each is judged, and what the verdict tells.  See sbx-cases(7).
load ../helpers/common
load cases

ADD='read -r a b; echo $((a + b))'

setup() { enter_scratch && needs_sandbox; }

@test "a directory's cases run in natural order, with .out or .ans, also from subdirectories" {
	add_case c/10 '5 5\n' '10\n'
	add_case c/2 '1 1\n' '2\n'
	add_case c/secret/1 '1 2\n' 'stale'
	echo 3 >c/secret/1.ans
	touch c/{README,a.out,._2.in}
	judge 0 "$ADD"
	holds '.verdict == {decision: "finish", explanation: "all 3 cases passed", apart: true}
		and (.result | [.cases[].name] == ["2", "10", "secret/1"] and .stdout == "3\n" and .exit_code == 0
			and .peak_bytes == ([.cases[].peak_bytes] | max) and .cpu_ms == ([.cases[].cpu_ms] | max))'
	no_sandboxes
}

@test "every case runs, and the first that fails is described" {
	add_case c/1 'echo 1' '1\n'
	add_case c/2 'echo 1 5' '1\n2\n'
	add_case c/3 'echo 1; echo oh >&2; exit 3' '1\n'
	add_case c/4 'kill -SEGV $$' ''
	judge 1 'eval "$(cat)"' --max-output 0
	statuses passed wrong_answer crashed crashed
	holds --arg said "3 of 4 cases failed
In case '2', the answer is wrong. The first difference is at line 1, token 2: expected \"2\" but got \"5\"
Input:
echo 1 5
Expected output:
1
2
The program's output:
1 5" '.verdict.explanation == $said and .result.exit_code == 1'
	rm c/2.*
	judge 1 'eval "$(cat)"' --fail-fast
	statuses passed crashed skipped
	holds '.result | .exit_code == 3 and .stderr == "oh\n"'
	explains 'the program exited with status 3'
	explains $'Its stderr:\noh'
}

@test "the record has cases and a rule, and the flags replace them" {
	exec='{"cases": [{"stdin": "0.3334", "stdout": "0.3333\n"}, {"stdout": ""}], "compare": 0.001}'
	expect 0 sbx-check < <(program m.sh cat "$exec")
	holds '.result.cases | length == 2 and (.[0] | keys) == ["cpu_ms", "peak_bytes", "status"]'
	expect 1 sbx-check --compare tokens < <(program m.sh cat "$exec")
	add_case c/1 'a ' 'a'
	expect 0 sbx-check --cases c < <(program m.sh cat "$exec")
	expect 1 sbx-check --cases c --compare exact < <(program m.sh cat "$exec")
	expect 0 sbx-check <<<'{"exec": {"command": "echo $A $PWD", "env": {"A": "a"}, "cwd": "/tmp", "cases": [{"stdout": "a /tmp"}]}}'
}

@test "files as people save them work, also under exact, and a binary input is left alone" {
	add_case c/1 '\xef\xbb\xbfa\r\nb\r\n' 'a\nb\n'
	add_case c/2 'a\nb\n' '\xef\xbb\xbfa\r\nb'
	add_case c/3 '\0\r\n' '\0\r\n'
	judge 0 cat --compare exact
	holds '.result.stdout == "\u0000\r\n"'
	add_case c/4 '\xff\xfea\0' 'a'
	fails invalid_check "'c/4.in' is in UTF-16" sbx-check --cases c < <(program m.sh cat)
}

@test "cases that cannot be judged are refused" {
	refused() { fails "$1" "$2" sbx-check "${@:4}" < <(program m.sh cat "$3"); }
	mkdir c
	refused invalid_check "no cases in 'c'" '' --cases c
	touch c/1.in
	refused invalid_check "'c/1.in' has no answer" '' --cases c
	touch c/{1,2}.out
	refused invalid_check "'c/2.out' has no input" '' --cases c
	refused usage "--compare needs" '' --cases c --compare nan
	refused invalid_record "is empty" '{"cases": []}'
	refused invalid_record "'exec.cases[0]' needs 'stdout'" '{"cases": [{"stdin": ""}]}'
	refused invalid_record "exec.cases[0].stdout" '{"cases": [{"stdout": 3}]}'
	refused invalid_record "'exec.compare' needs" '{"cases": [{"stdout": ""}], "compare": -1}'
	refused invalid_record "'exec.cpu' must be" '{"cases": [{"stdout": ""}], "cpu": 0}'
	no_sandboxes
}

@test "no answer enters the program's sandbox, even through --put" {
	add_case c/1 '' 'the-answer'
	echo other >data
	judge 1 'cat data; grep -rhs "the-answe[r]" . ~ /tmp /dev/shm; true' --put .
	holds '.result.stdout == "other\n"'
}

@test "of hidden cases, only the number that failed is told" {
	add_case c/1 'echo shown' shown
	add_case c/secret/1 'echo secret; echo secret >&2; exit 77' secret
	add_case c/secret/2 'echo secret' secret
	judge 1 'eval "$(cat)"' --hidden c/secret
	statuses passed crashed passed
	holds '.verdict.explanation == "all 1 cases passed; 1 of 2 hidden cases failed" and (tostring | contains("secret") | not)
		and (.result | .stdout == "shown\n" and .exit_code == 1 and [.cases[].hidden] == [null, true, true])'
	expect 1 sbx-check --check 'echo mine' --hidden c/secret < <(program m.sh 'eval "$(cat)"')
	holds '.verdict.explanation == "1 of 2 hidden cases failed" and .result.stdout == "mine\n"'
	expect 1 sbx-check < <(program m.sh cat '{"cases": [{"stdin": "secret", "stdout": "", "hidden": true}]}')
	holds '.result.exit_code == 1 and (del(.exec) | tostring | contains("secret") | not)'
}

@test "under --reuse, the visible cases run in that sandbox, and no hidden one does" {
	new_box
	guest 'echo here >mine'
	cases='{"cases": [{"stdin": "secret", "stdout": "", "hidden": true}, {"stdout": "here"}, {"stdout": "here"}]}'
	program m.sh 'cat >>~/log; cat mine ~/log 2>/dev/null | grep here; true' "$cases" | $JQ -c '.sandbox.id = "local:box"' >record
	expect 0 sbx-check --reuse <record
	statuses passed passed passed
	[[ ! $(guest 'cat ~/log') && $(sbx-list | wc -l) == 1 ]]
}

@test "no case sees what an earlier one wrote, changed, removed or left running" {
	add_traces : 'touch new' 'echo lost >data' 'rm data' 'chmod +x data' 'mkdir -p ~/.cache; touch ~/.cache/new' \
		'touch /tmp/new' 'touch /dev/shm/new' "$LEAVE_PROCESS"
	judge 0 "$TRACES" --put data
	no_sandboxes
}

# bats test_tags=slow
@test "the same holds under --reuse and --setup, and for a write through mmap or a System V object" {
	new_box
	add_traces 'touch new' 'mkdir -p ~/.cache; touch ~/.cache/new' "$LEAVE_PROCESS" 'echo lost >data'
	expect 0 sbx-check --reuse --cases c --put data < <(program m.sh "$TRACES" | $JQ -c '.sandbox.id = "local:box"')
	add_traces "python3 -c 'import mmap, os; m = mmap.mmap(os.open(\"data\", os.O_RDWR), 0); m[0] = m[1]'" 'ipcmk -Q >&2' 'ipcs -q | grep 0x || :'
	judge 0 "$TRACES" --put data
	add_traces 'echo lost >data' 'touch ~/.cache/new' 'rm data'
	judge 0 "$TRACES" --setup 'echo kept >data; mkdir ~/.cache'
}

@test "cases that change nothing share a sandbox, until it nears the end of its --ttl" {
	for i in 1 2 3; do add_case c/$i '' ''; done
	# Each sandbox numbers its processes from 1.
	judge 0 'echo $$ >&2'
	shared=$($JQ -r .result.stderr <<<"$output")
	judge 0 'echo $$ >&2' --ttl 10m --timeout 9m
	((shared > $($JQ -r .result.stderr <<<"$output")))
}

@test "a case that passes its CPU or wall time is a timeout, and the next one runs" {
	add_case c/1 'while :; do :; done & while :; do :; done' ''
	add_case c/2 'sleep 0.3' ''
	judge 1 'eval "$(cat)"' --cpu 0.1 --timeout 60
	statuses timeout passed
	holds '.result | .status == "timeout" and .cpu_ms >= 100 and .cpu_ms < 2000'
	explains 'more than its 0.1 s of CPU time'
	rm c/1.*
	judge 1 'sleep 60' --timeout 0.1
	explains 'did not end within 0.1 s'
}

@test "a case that passes --memory is out of memory, with a cgroup or without" {
	add_case c/1 100 ''
	add_case c/2 10 ''
	expect 1 sbx-check --cases c --memory 48M < <(program m.py 'x = b"x" * (int(input()) << 20)')
	statuses out_of_memory passed
	explains 'too much memory'
	judge 1 'read -r size; python3 -S -c "x = b\"x\" * ($size << 20)" || exit 1' --memory 48M
	statuses out_of_memory passed
}

@test "endless output is cut off, and is no pass even if it begins with the answer" {
	add_case c/1 'yes' 'y'
	judge 1 'eval "$(cat)"' --timeout 60 --max-output 1K
	statuses wrong_answer
	explains 'printed too much on stdout'
	holds '.verdict.explanation | length < 4000'
}

# bats test_tags=slow
@test "so are endless blank lines and endless errors" {
	add_case c/1 'echo y; yes ""' 'y'
	add_case c/2 'echo y; yes >&2' 'y'
	judge 1 'eval "$(cat)"' --timeout 100
	statuses wrong_answer wrong_answer
}

# bats test_tags=slow
@test "large cases stream in bounded memory, and a difference at their end is found" {
	mkdir c
	seq 9000000 >c/1.in && ln c/1.in c/1.out
	expect 0 /usr/bin/time -o peak -f %M sbx-check --cases c --timeout 100 < <(program m.sh cat)
	[[ ${SBX_TEST_SANITIZED-} ]] || (($(<peak) < 30000))
	judge 1 'head -c -2' --timeout 100
	explains 'line 9000000, token 1: expected "9000000" but got "900000"'
}

@test "a program is built once, and a failed build is its own feedback" {
	add_case c/1 '' ''
	expect 1 sbx-check --cases c < <(program m.c "int main(void) { first; $(printf 'later%d;\n' {1..99}) }")
	holds '.result.stage == "build" and (.result | has("cases") | not)
		and (.verdict.explanation | contains("first") and (contains("later99") | not) and length < 4000)'
}

# bats test_tags=slow
@test "the limits are for the cases and not for the compiler, and a new sandbox gets the same build" {
	add_case c/1 '' ''
	add_case c/2 '' ''
	code='#include <stdio.h>
#include <unistd.h>
int main(int count, char **words) { return unlink(words[0]); }'
	expect 0 sbx-check --cases c --memory 8M --procs 1 --cpu 0.02 < <(program m.c "$code")
	statuses passed passed
	no_sandboxes
}

@test "a missing compiler or interpreter is an error, but a program cannot feign that" {
	add_case c/1 '' ''
	fails unsupported "no 'cc'; install the package gcc" sbx-check --cases c --env PATH=/nowhere < <(program m.c '')
	fails unsupported "install the package bash" sbx-check --cases c --env PATH=/nowhere < <(program m.sh '')
	judge 1 'echo "sbx: cannot run '\''bash'\'': command not found" >&2; exit 127'
	statuses crashed
}

@test "a checker judges in a sandbox of its own, and its files are kept from the program" {
	mkdir c && echo 6 >c/1.in && add_case c/2 '35\r\n' '5\r\n'
	echo '[ ! -e m.sh ] && [ "$2" = "$SBX_OUTPUT" ] || exit 3
(($(<"$1") % $(<"$2") == 0)) || { echo "no divisor, unlike $(<"$3")"; exit 2; }' >check.sh
	judge 1 '[ -e check.sh ] || echo 3' --put check.sh --checker 'bash check.sh'
	statuses passed wrong_answer
	explains $'The checker says: no divisor, unlike 5\n'
	mv check.sh c
	judge 0 'echo 1' --put c/check.sh --checker 'bash check.sh'
	judge 0 'cat' --checker 'cmp "$SBX_INPUT" "$2"'
	no_sandboxes
}

@test "a checker that cannot run is an error, and one that a garbled output upsets is not" {
	add_case c/1 '' '1'
	broken() { fails invalid_check "$1" sbx-check --cases c --checker "${@:2}" < <(program m.sh 'echo x'); }
	broken 'status 127' ./absent
	broken 'signal 11' 'kill -SEGV $$ #'
	broken absent.py 'python3 -S absent.py'
	broken ZeroDivisionError 'python3 -S -c 1/0'
	judge 1 'echo x' --checker 'python3 -S -c "import sys; int(open(sys.argv[2]).read())"'
	explains ValueError
	judge 1 'echo x' --checker 'cmp -s "$2" "$3" || kill -SEGV $$'
	explains 'the checker was killed by signal 11'
	broken 'status 3' 'cmp -s "$2" "$3" || exit 3'
	rm c/1.out
	broken absent.py 'python3 -S absent.py'
	judge 1 'echo 1 +' --checker 'python3 -S -c "import ast, sys; ast.parse(open(sys.argv[2]).read() + \"*\")"'
	statuses wrong_answer
}
