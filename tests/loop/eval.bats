# share/eval: from problems and samples to pass@k.
# bats file_tags=slow
load ../helpers/common

EVAL=$TESTS/../share/eval

setup() {
	enter_scratch && needs_sandbox || return
	jq -cn '(1, 2) as $n | {task_id: "P/\($n)", entry_point: "f", prompt: "def f():\n    \"Give \($n).\"\n",
		test: "def check(candidate):\n    assert candidate() == \($n)  # secret\n"}' >problems.jsonl
}

samples() { jq -cn --arg id "$1" '$ARGS.positional[] | {task_id: $id, completion: .}' --args "${@:2}"; }

@test "a sample passes only if its tests run to their end" {
	samples P/1 '    return 1' '    return 2' '    exit(0)' '    import os; os._exit(0)' '    return input()' \
		$'    return 1\nif __name__ == "__main__": 1 / 0' '    while True: pass' >samples.jsonl
	samples P/9 '' >>samples.jsonl && echo '{"task_id": "P/1"} 7' >>samples.jsonl
	jq -cnf "$EVAL/samples.jq" --slurpfile problems problems.jsonl samples.jsonl >records
	expect 125 sbx-exec --new -j 4 --timeout 2 <records
	all_hold 'map(.error.message // .result.exit_code) | .[:9] == [0, 1, 1, 1, 1, 0, 124, "there is no problem P/9", "P/1 has no completion"] and length == 10'
}

@test "by default a sample cannot fool its tests, and a switch keeps OpenAI's method" {
	samples P/1 '    return 1' '    import os; os._exit(0)' '    from unittest.mock import ANY; return ANY' \
		$'    import sys\n    return [c for c in sys._getframe(1).f_code.co_consts if c == 1][0]' >mine.jsonl
	evaluate() { MAKEFLAGS='' make -s -f "$EVAL/Makefile" PROBLEMS=problems.jsonl SAMPLES=mine.jsonl "$@"; }
	decisions() { jq -rs 'map(.verdict.decision) | join(" ")' mine.results.jsonl; }
	evaluate METHOD=openai
	[[ $(decisions) == 'finish retry finish finish' ]]
	evaluate
	[[ $(decisions) == 'finish retry retry retry' ]]
	expect 2 evaluate METHOD=other
}

@test "a sample cannot replace a helper that its tests take from the prompt" {
	jq -cn '{task_id: "P/1", entry_point: "f", prompt: "def goal(): return 1\ndef f():\n", test: "def check(f): assert f() == goal()"}' >problems.jsonl
	samples P/1 '    return goal()' $'    return 2\ndef goal(): return 2' >samples.jsonl
	expect 1 sbx-check < <(jq -cnf "$EVAL/samples.jq" --slurpfile problems problems.jsonl samples.jsonl)
	all_hold 'map(.verdict.decision) == ["finish", "retry"]'
}

@test "the summary has the unbiased pass@k, and keeps errors apart from wrong answers" {
	jq -cn '(range(10) | {task_id: "a", result: {exit_code: (if . < 3 then 0 else 1 end)}}),
		(range(5) | {task_id: "b", attempt: 2, usage: {prompt_tokens: 7}, result: {exit_code: 0},
			verdict: {decision: (if . < 1 then "finish" else "retry" end)}}),
		({task_id: ("b", "c"), error: {code: "no_credit"}})' >results
	expect 0 jq -nf "$EVAL/summary.jq" --argjson k '[1, 2, 5, 6]' results
	holds '{tasks, tasks_judged, samples, solved, wrong, errors, attempts, solved_at_attempt, prompt_tokens} ==
		{tasks: 3, tasks_judged: 2, samples: 17, solved: 4, wrong: 11, errors: {no_credit: 2}, attempts: 10, solved_at_attempt: {"2": 1}, prompt_tokens: 35}'
	# 1 - C(n - c, k) / C(n, k), for each of the two tasks.
	holds '[."pass@1" - (3/10 + 1/5) / 2, ."pass@2" - (2 - 21/45 - 6/10) / 2, ."pass@5" - (2 - 21/252) / 2 | fabs < 1e-12] | all'
	holds 'has("pass@6") | not'
	expect 0 jq -nf "$EVAL/summary.jq" /dev/null
	holds '.samples == 0 and .errors == {}'
}

@test "the Makefile scores models and samples under make -j, and goes on after a failure" {
	{ samples P/1 '    return 1' '    pass' && samples P/2 '    return 2'{,}; } >mine.jsonl
	gzip -k problems.jsonl
	model "$(http 400 '{}')" "$(fenced $'from __future__ import annotations\ndef f(): return 1')"
	evaluate() {
		MAKEFLAGS='' make -s -k -j -f "$EVAL/Makefile" PROBLEMS=problems.jsonl.gz SAMPLES=mine.jsonl MODELS='a org/b' N=2
	}
	SBX_FORMAT=text expect 2 evaluate
	[[ $output == *'"model_error": 1'* ]]
	SBX_FORMAT=text expect 0 evaluate
	[[ $output == *"org/b.summary.json: 2 of 4 solved, pass@1 = 50.0%"* && $output == *"mine.summary.json: 3 of 4 solved, pass@1 = 75.0%"* ]]
	requests 'length == 9 and (map(.body.model) | unique == ["a", "org/b"]) and (tostring | contains("secret") | not)'
}

@test "the Makefile notices other problems, and reads samples as people save them" {
	jq -c '.test = "def check(candidate): assert False"' problems.jsonl >hard.jsonl
	printf '\xef\xbb\xbf%s\r\n' '{"task_id": "P/1", "completion": "    return 1", "error": "", "usage": 3}'{,} >mine.jsonl
	evaluate() { MAKEFLAGS='' make -s -f "$EVAL/Makefile" "$@"; }
	[[ $(evaluate SAMPLES=mine.jsonl PROBLEMS=problems.jsonl) == *"2 of 2 solved"* ]]
	made=$(stat -c %y mine.results.jsonl)
	evaluate SAMPLES=mine.jsonl PROBLEMS=problems.jsonl
	[[ $(stat -c %y mine.results.jsonl) == "$made" ]]
	[[ $(evaluate SAMPLES=mine.jsonl PROBLEMS=hard.jsonl) == *"0 of 2 solved"* ]]
	samples P/1 '    pass' >mine.jsonl && touch -d yesterday mine.jsonl
	[[ $(evaluate SAMPLES=mine.jsonl PROBLEMS=hard.jsonl) == *"0 of 1 solved"* ]]
	echo '{"task_id": "P/1", "solution": ""}' >mine.jsonl
	expect 2 evaluate SAMPLES=mine.jsonl PROBLEMS=problems.jsonl
	[[ $stderr == *"P/1 has no completion"* ]]
	expect 2 evaluate SAMPLES=mine.json
	[[ $stderr == *"must be a .jsonl"* ]]
}

@test "a line that is cut short is an error in the summary" {
	{ samples P/1 '    return 1' && echo '{"task_id": "P/' && samples P/2 '    return 2'; } >samples.jsonl
	jq -cnf "$EVAL/samples.jq" --slurpfile problems problems.jsonl samples.jsonl >records
	expect 125 sbx-exec --new -j 2 <records
	all_hold 'map(.error.code) == [null, "invalid_record"]'
}

@test "the Makefile takes a bare signature, fails on a malformed problem, and notices another model" {
	evaluate() { MAKEFLAGS='' SBX_FORMAT=text make -s -f "$EVAL/Makefile" OPTIONS='--dotenv model.env' "$@"; }
	jq -c '.prompt = "import os\ndef f():\n"' problems.jsonl >bare.jsonl
	model "$(fenced 'def f(): return len(os.sep)')"
	unset OPENAI_MODEL
	echo OPENAI_MODEL=a >model.env
	[[ $(evaluate PROBLEMS=bare.jsonl) == *"1 of 2 solved"* ]]
	evaluate PROBLEMS=bare.jsonl
	echo OPENAI_MODEL=b >model.env
	evaluate PROBLEMS=bare.jsonl
	requests 'map(.body.model) == ["a", "a", "b", "b"]'
	sed -i '1s/entry_point/other/' bare.jsonl
	expect 2 evaluate PROBLEMS=bare.jsonl
	[[ $stderr == *"P/1 has no entry_point"* ]]
}
