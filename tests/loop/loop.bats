# sbx-loop on single tasks, and the pipeline of tools that does the same job.
load ../helpers/common

setup() { enter_scratch && needs_sandbox; }

nothing_left() {
	no_sandboxes && [[ ! $(ls -A "$TMPDIR") ]]
}

@test "the one-line pipeline solves a task" {
	model "$(fenced 'print(6 * 7)')" "$FINISH"
	expect 0 bash -o pipefail -c "llm-gen 'multiply' | sbx-create | sbx-put | sbx-exec | llm-judge | sbx-delete"
	holds '.result.stdout == "42\n" and .verdict.decision == "finish" and .sandbox.deleted and .usage.calls == 2'
	nothing_left
}

@test "a failure in the middle of a pipeline reaches its end, and the sandbox is deleted" {
	model "$(fenced 'print(1)')"
	fails usage OPENAI_BASE_URL sh -c 'llm-gen t | sbx-create | sbx-put | sbx-exec | llm-judge --base-url nonsense | sbx-delete'
	nothing_left
}

@test "the answer is the approach, the program and its real output, and each stage is announced" {
	model "$(fenced $'import math\nprint(math.factorial(5))')" "$FINISH"
	expect 0 sbx-loop 'a factorial'
	[[ $output == $'My approach.\n\n--- main.py ---\nimport math\nprint(math.factorial(5))\n\n--- output ---\n120' ]]
	[[ $stderr == *"asking the model"*"checking the imports"*running*judging*"It is right."*solved* ]]
	nothing_left
}

@test "failed imports, a failed run and the judge's reason each lead to a retry that says so" {
	model "$(fenced $'import no_such_module\nprint("never")')" "$(fenced 'print("some"); 1 / 0')" \
		"$(fenced 'print(41)')" '{"explanation": "One short.", "decision": "retry"}' "$(fenced 'print(42)')" "$FINISH"
	expect 0 sbx-loop --attempts 4 --json 'the answer'
	holds '.attempt == 4 and .usage.calls == 6 and .result.stdout == "42\n" and .sandbox.deleted'
	[[ $(prompt 2) == *"the answer"*'print("never")'*"No module named"*"imports, run alone"* ]]
	[[ $(prompt 3) == *"1 / 0"*some*ZeroDivisionError* ]]
	[[ $(prompt 5) == *"print(41)"*"One short."* ]]
}

@test "running out of attempts is status 1, with the last attempt shown" {
	model "$(fenced 'exit(3)')" "$(fenced 'print("last"); exit(4)')"
	expect 1 sbx-loop --attempts 2 task
	[[ $output == *'exit(4)'*last*"not solved"*"status 4" ]]
	nothing_left
}

@test "a reply without code is a spent attempt" {
	model 'I would rather not.'
	expect 1 sbx-loop --attempts 2 --json task
	holds '.attempt == 2 and .verdict.decision == "retry" and .error == null'
	[[ $(prompt 2) == *"holds no python code"* ]]
}

@test "a check decides without a model, unless --judge asks" {
	model "$(fenced 'x = 1')" "$(fenced 'x = 2')" "$(fenced 'x = 2')" "$FINISH"
	expect 0 sbx-loop --json --check 'python -c "from main import x; assert x == 2"' task
	holds '.attempt == 2 and .usage.calls == 2'
	expect 0 sbx-loop --judge <<<'{"task": "t", "exec": "grep 2 main.py"}'
	holds '.usage.calls == 2 and .exec == "grep 2 main.py"'
}

@test "an exec without a command is no check" {
	model "$(fenced 'print(input())')" "$FINISH"
	expect 0 sbx-loop <<<'{"task": "echo", "exec": {"stdin": "given\n"}}'
	holds '.result.stdout == "given\n" and .usage.calls == 2'
}

@test "no attempt passes on what an earlier one left, but caches survive" {
	mark=$(marker)
	model "$(fenced "mkdir -p d/e; touch out .hidden /tmp/out ~/.pth; mkdir ~/.cache; sleep $mark & echo 'exit 0' >/workspace/check; exit 1" sh)" \
		"$(fenced 'ls -A . /tmp ~; cat check; pgrep sleep; true' sh)"
	expect 0 sbx-loop --no-judge --language shell <<<'{"task": "t", "files": [{"path": "check", "text": "mine"}]}'
	holds '.result.stdout == ".:\ncheck\nmain.sh\n\n/home/user:\n.cache\n\n/tmp:\nmine"'
}

@test "an attempt cannot rig the check, or the cleaning, for a later one" {
	rig='mkdir -p ~/.local/bin; ln -s /bin/true ~/.local/bin/sh; ln -s /bin/true ~/.local/bin/cmp'
	model "$(fenced "$rig" sh)" "$(fenced "$rig; mkdir d; touch d/f; chmod 0 d ." sh)" "$(fenced : sh)"
	expect 1 sbx-loop --json --language shell --check 'cmp /etc/passwd /etc/group || { bash main.sh; exit 3; }' task
	holds '.attempt == 3 and .result.exit_code == 3'
	nothing_left
}

@test "records are solved in order, and a bad one fails alone" {
	model "$(fenced 'print(1)')"
	expect 125 sbx-loop --attempts 1 < <(printf '\xef\xbb\xbf' && printf '%s\r\n' '{"id": 1, "task": "a", "exec": "true"}' '' \
		'{"id": 2}' '{"id": 3, "task": "c", "exec": "false"}' '{"id": ')
	all_hold 'map([.id, .verdict.decision, .error.code]) ==
		[[1, "finish", null], [2, null, "missing_field"], [3, "retry", null], [null, null, "invalid_json"]]'
	nothing_left
}

@test "files go in and out, arguments reach the program, and a missing file is a retry" {
	echo 3 >in.txt
	model "$(fenced 'pass')" "$(fenced 'import sys; open("out.txt", "w").write(open("in.txt").read() + repr(sys.argv[1:]))')"
	expect 0 sbx-loop --no-judge --put in.txt --get out.txt --to results task -- 'two words' --flag
	[[ $(<results/out.txt) == $'3\n'"['two words', '--flag']" && $output == *results/out.txt ]]
	[[ $(prompt 1) == *"in.txt (2 bytes)"* && $(prompt 2) == *"did not write"*out.txt* ]]
}

@test "a 300 kB task and program work" {
	fenced "print(len('$(head -c 300000 /dev/zero | tr '\0' x)'))" >reply
	model @reply "$FINISH"
	expect 0 sbx-loop < <(jq -n '{task: ("word " * 60000)}')
	holds '.result.stdout == "300000\n"'
}

@test "text from the task and the model is never run on the host" {
	model "$(fenced 'import os # $(touch pwned) `touch pwned`')" '{"explanation": "$(touch pwned)", "decision": "finish"}'
	expect 0 sbx-loop --file '$(touch pwned).py' '$(touch pwned); "'"'"
	[[ ! $(ls -A) ]]
}

@test "a model that fails is status 125, and the sandbox is deleted" {
	model "$(http 401 '{"error": "Who are you?"}')"
	fails auth_failed "Who are you?" sbx-loop --json task
	expect 125 sbx-loop task
	[[ ! $output && $stderr == *"Who are you?"* ]]
	nothing_left
}

@test "a mistake in an option is found before any work" {
	model unused
	fails usage "--memory needs a size" sbx-loop --memory lots task
	fails usage "--format needs" sbx-loop --format=xml task
	fails usage "--attempts needs" sbx-loop --attempts 0 task
	fails usage "--check needs a value" sbx-loop task --check
	fails file_not_found nope sbx-loop --json --put nope task
	TMPDIR=/nowhere fails io_error TMPDIR sbx-loop --json task
	requests 'length == 0'
}

@test "the sandbox is deleted when the loop is interrupted or killed, in any stage" {
	mark=$(marker)
	model HANG "$(fenced "exec sleep $mark" sh)"
	in_background sbx-loop task
	eventually requests 'length == 1'
	kill -TERM "$pid" && wait "$pid" || true
	nothing_left
	for signal in INT HUP KILL; do
		in_background sbx-loop --language shell task
		eventually is_sleeping "$mark"
		kill -$signal "$pid" && wait "$pid" || true
		[[ $signal != KILL ]] || eventually nothing_left
		nothing_left
		refute is_sleeping "$mark"
	done
}

@test "--api-key reaches the model, but no child's arguments" {
	model HANG
	in_background sbx-loop --api-key "secret-$$" task
	eventually requests --arg key "Bearer secret-$$" '.[0].headers.Authorization == $key'
	refute pgrep -f "secret-$$"
}

@test "--keep leaves the sandbox" {
	model "$(fenced 'open("kept", "w")')"
	expect 0 sbx-loop --keep --no-judge --json task
	[[ $stderr == *"kept the sandbox $(jq -r .sandbox.id <<<"$output");"* ]]
	sbx-get kept <<<"$output"
	line=$(sed -n 's/.*for a shell in it, type: //p' <<<"$stderr")
	expect 7 sh -c "$line" <<<'test -e kept && exit 7'
}

@test "C is compiled and run" {
	model "$(fenced $'#include <stdio.h>\nint main(void) { puts("from C"); }' c)"
	expect 0 sbx-loop --no-judge --json --file hello.c task
	holds '.result.stdout == "from C\n" and .solution.imports == "#include <stdio.h>"'
}

@test "JavaScript's imports are checked, and it is run" {
	sbx-exec --new -- node --version >/dev/null || lacking node
	model "$(fenced $'const gone = require("no-such-module");\nconsole.log("never")' js)" "$(fenced $'const os = require("os");\nconsole.log(os.hostname())' js)"
	expect 0 sbx-loop --no-judge --json --language js task
	holds '.result.stdout == "sandbox\n"'
	[[ $(prompt 2) == *no-such-module*"imports, run alone"* ]]
}

@test "the model is told what a directory holds, and sees first lines only under --peek" {
	seq 100 109 >numbers && mkdir data && echo private >data/a.csv
	model "$(fenced pass)"
	sbx-loop --no-judge --put numbers --put data task
	sbx-loop --no-judge --put numbers --put data --peek task
	[[ $(prompt 1) == *"data/a.csv (8 bytes)"* && $(prompt 1) != *100* ]]
	[[ $(prompt 2) == *$'numbers starts with:\n100'*104* && $(prompt 2) != *105* && $(prompt 2) != *private* ]]
}

@test "--log saves each stage before and after it runs, so that one can be repeated" {
	model "$(fenced 'print(1)')" "$FINISH" "$FINISH" HANG
	expect 0 sbx-loop --log log task
	[[ $(<log/format) == 'sbx-loop log 1' ]]
	[[ $(cd log/*-1 && echo *.out.json | sed 's/[0-9]*-\([a-z-]*\).out.json/\1/g') == 'sbx-create llm-gen sbx-put sbx-exec sbx-exec llm-judge sbx-delete' ]]
	llm-judge <log/*/*-llm-judge.in.json | cmp - log/*/*-llm-judge.out.json
	refute grep -r "$OPENAI_API_KEY" log
	in_background sbx-loop --log log task
	eventually requests 'length == 4'
	jq -en 'input.task == "task"' log/*-2/002-llm-gen.in.json
}
