# llm-gen --edit: what the model is sent, turn after turn.
load ../helpers/common
load repo

RECORD='{"task": "mend it", "files": [{"path": "cal/dates.py", "text": "def is_leap(year):\r\n    return year % 4 == 1\r\n"}]}'

# failed [TEXT]: gives the record the result of a check that has failed.
failed() {
	$JQ -c --arg text "${1:-wrong}" 'del(.error) | .result = {command: ["check"], status: "exited", exit_code: 1, stdout: $text}'
}

@test "each request only adds to the last, and a retry's edits apply on top" {
	model "$(leap 1 2)" "$(leap 7 8)" "$(leap 2 0)"
	failed before <<<"$RECORD" | llm-gen --edit --format schema | failed after >first
	fails edit_failed "year % 4 == 2" llm-gen --edit <first
	holds --slurpfile first first '.attempt == 2 and .files == $first[0].files'
	expect 0 llm-gen --edit --raw < <(jq 'del(.error)' <<<"$output")
	[[ $output == *$'-    return year % 4 == 1\r\n+    return year % 4 == 0\r'* ]]
	requests 'map(.body.messages) | map(length) == [2, 4, 6] and .[0] == .[1][:2] and .[1] == .[2][:4]'
	requests 'all(.body.response_format == null)'
	[[ $(prompt 1) == *$'year):\n    return'*"Before any change"*before* ]]
	[[ $(prompt 3) == *"were applied"*after*"Nothing of your last answer was applied"* ]]
}

@test "a conversation that has grown too long starts again from the present files" {
	{ head -c 110000 /dev/zero | tr '\0' x && echo && leap 1 2; } >reply
	model @reply "$(leap 2 0)"
	llm-gen --edit <<<"$RECORD" | failed | llm-gen --edit >/dev/null
	requests '.[1].body.messages | length == 2 and (tostring | length < 10000)'
	[[ $(prompt 2) == *$'```\ndef is_leap(year):\n    return year % 4 == 2'*"earlier changes"*wrong* ]]
}

@test "Anthropic is told to cache the whole conversation" {
	provider anthropic "$(leap 1 2)" "$(leap 2 0)"
	llm-gen --edit <<<"$RECORD" | failed | llm-gen --edit >/dev/null
	requests '.[1].body.messages | map(.role) == ["user", "assistant", "user"] and .[2].content[0].cache_control != null'
}

@test "a small model is asked for whole files, and others for blocks" {
	asked() { llm-gen --edit --dry-run "$@" <<<"$RECORD" 2>/dev/null | grep -q '<<<<<<< SEARCH' && echo blocks || echo whole; }
	for name in qwen2.5-coder:7b SmolLM2-1.7B-Instruct SmolLM2-135M-Instruct; do
		[[ $(asked -m "$name") == whole && $(asked -m "$name" --edit-format blocks) == blocks ]]
	done
	for name in gpt-6 llama-3.3-70b-versatile openai/gpt-oss-120b claude-sonnet-5-5; do
		[[ $(asked -m "$name") == blocks ]]
	done
}

@test "a command is no attempt while steps are left, and thinking is no edit" {
	model "<think>$(leap 1 9)
</think>
$(fenced 'cat x' bash)"
	expect 0 llm-gen --edit --steps 1 <<<"$RECORD"
	holds '.attempt == null and .solution == null and .sbx_edit.command == ["bash", "-c", "cat x\n"]'
	fails no_code "no more commands" llm-gen --edit --steps 1 <<<"$output"
	holds '.attempt == 1 and .sbx_edit.command == null'
}

@test "options for a new program do not go with --edit, nor the other way" {
	fails usage "--steps is for --edit" llm-gen --steps 1 task
	fails usage "--write-tests is for a new program" llm-gen --edit --write-tests task
	fails usage "blocks or whole" llm-gen --edit --edit-format diff task
}

@test "a record's own suite is shown, unless it is hidden" {
	with() { $JQ -c "$1" <<<"$RECORD" | llm-gen --edit --dry-run -m m; }
	[[ $(with '.sbx_tests = {script: "assert marmot"}') == *marmot* ]]
	expect 0 with '.sbx_tests = {script: "assert marmot", hidden: true}'
	[[ $output == *"will not see"* && $output != *marmot* ]]
	fails unsupported "use --hidden" with '.files += [{path: "t.py", text: "marmot"}] | .sbx_tests = {file: "t.py", hidden: true}'
}
