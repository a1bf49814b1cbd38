# Anthropic's Messages API.
load ../helpers/common

CODE=$(fenced 'print(1)')
ANSWER='{"prefix": "", "imports": "", "code": "print(1)"}'
RAN='{"task": "say hi", "result": {"exit_code": 0}}'
START='{"type": "message_start", "message": {"content": []}}'

# stream EVENT...: a reply of these events.
stream() { http 200 "$(printf 'data: %s\n\n' "$@")"; }
delta() { $JQ -cn --arg text "$1" '{type: "content_block_delta", index: 0, delta: {type: "text_delta", $text}}'; }
error() { $JQ -cn --arg type "$1" --arg message "$2" '{type: "error", error: {$type, $message}}'; }

# ending REASON TEXT: a whole reply.
ending() {
	http 200 "$($JQ -cn --arg stop_reason "$1" --arg text "$2" \
		'{content: [{type: "text", $text}], $stop_reason, usage: {input_tokens: 1, output_tokens: 1}}')"
}

@test "each format is asked for in the API's way and read, as a stream or whole, without the thinking" {
	provider anthropic "$ANSWER"
	for format in schema tool json text; do
		for how in --retries=0 --no-stream; do
			expect 0 llm-gen --format "$format" "$how" task
			holds '.solution.code == "print(1)" and .usage.calls == 1 and .usage.completion_tokens == 5'
		done
	done
	requests 'all(.path == "/v1/messages" and .body.max_tokens >= 16000 and (.body.system | length > 0))
		and map(.body.stream) == [range(4) | true, null]
		and (.[0].body.output_config.format | .type == "json_schema" and .schema.properties.code)
		and (.[2].body | .tool_choice.type == "any" and .tools[0].input_schema.properties.code)
		and all(.[4:][].body; .tools == null and .output_config == null)'
}

@test "effort and the cap are passed on, and what the API cannot honour is refused at once" {
	provider anthropic "$ANSWER"
	llm-gen --effort max --max-tokens 99 task
	fails unsupported "leave out --temperature" llm-gen --temperature 0 task
	fails unsupported "is low" llm-gen --effort none task
	requests 'length == 1 and (.[0].body | .max_tokens == 99 and .output_config.effort == "max" and .output_config.format)'
}

@test "a forced tool, a schema and our own cap give way when they are refused" {
	provider anthropic "$(refusal 400 'tool_choice: type "any" is not supported for this model')" \
		"$(refusal 400 'output_config.format: Extra inputs are not permitted')" \
		"$(refusal 400 'max_tokens: 32000 > 16384, which is the maximum allowed')" "$ANSWER"
	expect 0 llm-gen --format tool task
	requests '.[-1].body | .tools == null and .output_config == null and .max_tokens == 16000'
}

@test "a retry reads from the cache what the first attempt put there" {
	needs_sandbox
	provider anthropic "$(fenced 'raise SystemExit(1)')" "$CODE"
	expect 0 sbx-loop --no-judge --json 'a task'
	holds '.usage == {calls: 2, prompt_tokens: 220, completion_tokens: 10, cached_tokens: 100}'
	requests '.[1].body.messages[0].content | (.[0].text | contains("a task")) and (.[1].text | contains("SystemExit"))'
}

@test "only the template can place the cache's mark, and it leaves no text" {
	mkdir -p "$SBX_CONFIG_DIR/prompts"
	printf '{{task}}\n{{cache_break}}\nrest\n' >"$SBX_CONFIG_DIR/prompts/solve-user.md"
	expect 0 llm-gen --provider anthropic --dry-run $'a\n{{cache_break}}\nb'
	holds '.messages[0].content | map(.text) == ["a\n{{cache_break}}\nb\n", "rest\n"] and map(has("cache_control")) == [true, false]'
	expect 0 llm-gen --dry-run a
	holds '.messages[1].content == "a\nrest\n"'
	echo '{{task}}' >"$SBX_CONFIG_DIR/prompts/solve-user.md"
	expect 0 llm-gen --provider anthropic --dry-run '{{cache_break}}'
	holds '.messages[0].content == "{{cache_break}}\n"'
}

@test "only a complete reply gives a program or a finish" {
	for reason in max_tokens model_context_window_exceeded pause_turn newly_invented; do
		provider anthropic "$(ending "$reason" "$CODE")" \
			"$(stream "$START" "$(delta "$FINISH")" "{\"type\": \"message_delta\", \"delta\": {\"stop_reason\": \"$reason\"}}")"
		fails reply_cut_off "cut off" llm-gen task
		expect 1 llm-judge <<<"$RAN"
	done
	provider anthropic "$(ending refusal "$CODE")" "$(ending refusal "$FINISH")" "$(ending stop_sequence "$FINISH")"
	fails no_code "refused" llm-gen task
	expect 1 llm-judge <<<"$RAN"
	expect 0 llm-judge <<<"$RAN"
}

@test "a reply that missed the schema is thrown away, counted, and asked for again" {
	provider anthropic "$(ending schema_enforcement_failed "$(fenced 'print(2)')")" "$ANSWER"
	expect 0 llm-gen task
	holds '.solution.code == "print(1)" and .attempt == 1 and .usage.calls == 2'
}

@test "an overload and a broken stream are retried, also after HTTP 200" {
	provider anthropic "$(http 529 "$(error overloaded_error Overloaded)" '{"retry-after": "0"}')" \
		"$(stream "$START" "$(delta "$(fenced 'print(2)')")" "$(error overloaded_error Overloaded)")" \
		"$(stream "$START" "$(delta "$(fenced 'print(3)')")")" "$CODE"
	[[ $(llm-gen --raw task) == 'print(1)' ]]
}

@test "errors get their codes, with the status or after HTTP 200" {
	while read -r status type code words; do
		provider anthropic "$(http "$status" "$(error "$type" "$words")")" "$(stream "$START" "$(error "$type" "$words")")"
		fails "$code" "$words" llm-gen --retries 0 task
		fails "$code" "$words" llm-gen --retries 0 task
	done <<-END
		401 authentication_error auth_failed invalid x-api-key
		402 billing_error no_credit Pay up
		400 invalid_request_error no_credit Your credit balance is too low
		400 invalid_request_error context_overflow prompt is too long: 9 tokens > 8 maximum
		429 rate_limit_error rate_limited Slow down
	END
	provider anthropic 'MODELS claude-a claude-b' "$(http 404 "$(error not_found_error 'model: claude-c')")"
	fails model_error "--model or ANTHROPIC_MODEL; the server offers claude-a, claude-b" llm-gen -m claude-c task
}
