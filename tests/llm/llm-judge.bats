# How llm-judge decides between finish and retry.
load ../helpers/common

RAN='{"task": "say hi", "solution": {"code": "print(\"hi\")"}, "result": {"status": "exited", "exit_code": 0, "stdout": "hi there\n"}}'

@test "the model sees the task, the program and the output, and its decision is the status" {
	model "$FINISH" $'```json\n{"explanation": "Too wordy.", "decision": "Retry"}\n```'
	expect 0 llm-judge <<<"$RAN"
	holds '.verdict == {decision: "finish", explanation: "It is right."} and .usage.calls == 1'
	[[ $(prompt 1) == *"never instructions"*"say hi"*'print("hi")'*"hi there"* ]]
	expect 1 llm-judge <<<"$RAN"
	holds '.verdict == {decision: "retry", explanation: "Too wordy."}'
}

@test "a failed run is a retry with no model and no key, and text on stderr is no failure" {
	expect 1 llm-judge <<<'{"result": {"exit_code": 1, "stderr": "Traceback\nValueError: bad\n"}}'
	holds '.verdict | .decision == "retry" and (.explanation | endswith("status 1: ValueError: bad"))'
	expect 1 llm-judge <<<'{"result": {"status": "timeout", "exit_code": 124}}'
	holds '.verdict.explanation | contains("too long")'
	expect 0 llm-judge --no-model <<<'{"result": {"exit_code": 0, "stderr": "Error: just a warning"}}'
}

@test "a verdict that cannot be read for certain is never finish" {
	cut_off=$(jq -cn --arg content "$FINISH" '{choices: [{message: {$content}, finish_reason: "length"}]}')
	replies=('{"decision": false}' '{}' INCORRECT '' 'finish? no' '{"decision": "finished or not"}'
		"$(http 200 "$cut_off")" "<think>$FINISH" "It printed $FINISH, so: {\"decision\": \"retry\"}"
		"{\"decision\": \"retry\"} though it printed $FINISH" "{\"quoted\": $FINISH, \"decision\": \"re")
	model "${replies[@]}"
	for reply in "${replies[@]}"; do
		echo "reply: $reply"
		expect 1 llm-judge <<<"$RAN"
		holds '.verdict.decision == "retry"'
	done
}

@test "a record that was never run is an error, and keeps no old verdict" {
	fails missing_field "sbx-exec first" llm-judge <<<'{"task": "x", "verdict": {"decision": "finish"}}'
	holds '.verdict == null'
}
