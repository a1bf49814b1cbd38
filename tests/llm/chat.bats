# Talking to chat endpoints: addresses, keys, formats, errors and retries.
load ../helpers/common

CODE=$(fenced 'print(1)')
NOW='{"Retry-After": "0"}'

@test "the address is completed, never given a /v1, and keeps its query" {
	model "$CODE"
	for path in '' /v1/ /v1/chat/completions '/openai/deployments/d?api-version=1'; do
		llm-gen --base-url "http://127.0.0.1:$port$path" task
	done
	requests 'map(.path) == ["/chat/completions", "/v1/chat/completions", "/v1/chat/completions",
		"/openai/deployments/d/chat/completions?api-version=1"] and .[3].headers["api-key"] == env.OPENAI_API_KEY'
	fails usage "http://" llm-gen --base-url file:///etc/passwd task
}

@test "the key is sent as a header, trimmed, and is optional for a server of one's own" {
	model "$CODE"
	OPENAI_API_KEY=$' padded\r' llm-gen task
	llm-gen --api-key flag task
	OPENAI_API_KEY='' LIGHTNING_API_KEY=theirs llm-gen task
	requests 'map(.headers.Authorization) == ["Bearer padded", "Bearer flag", null]'
	fails usage "line break" llm-gen --api-key $'a\r\nX-Evil: 1' task
}

@test "with nothing configured, the error says how to start" {
	fails missing_key "llm-local" llm-gen task
}

@test "a Lightning key alone chooses its gateway" {
	LIGHTNING_API_KEY=k expect 0 llm-gen --dry-run task
	holds '.tool_choice == "required" and .model == "anthropic/claude-opus-4-8"'
	[[ $stderr == *https://lightning.ai/api/v1/chat/completions* ]]
}

@test "temperature and the token cap are sent only when asked for" {
	model "$CODE"
	llm-gen --format text --no-stream task
	llm-gen --temperature 0.5 --max-tokens 99 task
	requests '(.[0].body | keys) == ["messages", "model"] and (.[1].body | .temperature == 0.5 and .max_tokens == 99)'
}

@test "a refused key is named, and never shown" {
	model "$(refusal 401 "Incorrect API key provided: sk-test-0123456789")"
	fails auth_failed "check OPENAI_API_KEY" llm-gen task
	[[ $output$stderr != *"$OPENAI_API_KEY"* ]]
	requests 'length == 1'
}

@test "a redirect is not followed" {
	model "$(http 307 '' '{"Location": "/elsewhere"}')"
	fails model_error "redirects are not followed" llm-gen task
	requests 'length == 1'
}

@test "an unreachable or silent model is an error that names the fix" {
	model HANG
	fails model_timeout --model-timeout llm-gen --model-timeout 0.3 task
	kill "$pid" && wait "$pid" || true
	fails model_unreachable "check OPENAI_BASE_URL" llm-gen --retries 1 task
	holds .error.retryable
}

@test "a server that always fails gets a bounded number of tries" {
	model "$(http 500 '<html>Bad luck</html>' "$NOW")"
	fails model_error "Bad luck" llm-gen task
	requests 'length == 5'
}

@test "a rate limit costs one line on stderr and no attempt" {
	model "$(refusal 429 'Slow down' '' '{"Retry-After": "0.2"}')" "$CODE"
	expect 0 llm-gen task
	holds '.attempt == 1 and .usage.calls == 1'
	[[ $stderr == *"retrying in 0.2 s"*"Slow down"* && $stderr != *$'\n'* ]]
}

@test "an empty account and a very long wait are not retried" {
	model "$(refusal 429 'No money' insufficient_quota)" "$(refusal 402 'Pay')" \
		"$(refusal 429 'Tomorrow' '' '{"Retry-After": "86400"}')"
	fails no_credit "No money" llm-gen task
	fails no_credit "Pay" llm-gen task
	fails rate_limited "Tomorrow" llm-gen task
	requests 'length == 3'
}

@test "a refused format falls back to JSON and then text, and is remembered" {
	model "$(refusal 400 'response_format type is unavailable now')" "$(refusal 422 'json_object is unsupported')" "$CODE"
	expect 0 llm-gen <<<'{"task": "a"} {"task": "b"}'
	requests 'map(.body.response_format.type) == ["json_schema", "json_object", null, null]'
	[[ $(prompt 2) == *"JSON object"* && $(prompt 3) == *'```python'* ]]
}

@test "other parts of the request give way when they are refused" {
	model "$(refusal 400 'Unknown name "stream_options"')" "$(refusal 400 'You must be verified to stream this model')" \
		"$(refusal 400 "Use 'max_completion_tokens' instead")" "$(refusal 400 "'role' does not support 'system'")" "$CODE"
	expect 0 llm-gen --format text --max-tokens 9 task
	requests '.[-1].body | keys == ["max_completion_tokens", "messages", "model"] and (.messages | map(.role)) == ["user"]'
}

@test "after an overflow the context is shortened, while that changes anything" {
	model "$(refusal 400 'Too long' context_length_exceeded)" "$CODE" "$(refusal 400 'prompt is too long')"
	expect 0 llm-gen < <(jq -n '{task: "t", context: [{source: "s", title: "t", text: ("word " * 6000)}]}')
	requests 'length == 2 and (map(.body.messages[1].content | length) | .[1] < .[0] * 0.6)'
	fails context_overflow "shorten the task" llm-gen task
	requests 'length == 3'
}

@test "tool calls, content parts and reasoning fields are read" {
	arguments='{"prefix": "", "imports": "", "code": "print(1)"}'
	whole() { http 200 "$(jq -cn --arg a "$arguments" "{choices: [{message: $1}]}")"; }
	pieces=$(jq -rn --arg a "$arguments" '({id: "1", function: {arguments: $a[:9]}}, {function: {arguments: $a[9:]}},
		{id: "2", function: {arguments: "{}"}}) | "data: \({choices: [{delta: {tool_calls: [. + {index: 0}]}}]})\n"')
	model "$(whole '{content: null, tool_calls: [{function: {arguments: $a}}]}')" \
		"$(whole '{content: [{type: "thinking", thinking: "x = 2"}, {type: "text", text: $a}], reasoning: "x = 3"}')" \
		"$(http 200 "$pieces"$'\n\ndata: [DONE]')"
	for _ in 1 2 3; do
		[[ $(llm-gen --format tool --raw task) == 'print(1)' ]]
	done
}

@test "errors under HTTP 200, in any shape, carry the server's words" {
	chunk='data: {"choices": [{"delta": {"content": "print(1)"}}]}'$'\n\n'
	model "$(http 200 '{"error": "plain words"}')" "$(http 400 '[{"error": {"message": "in an array"}}]')" \
		"$(http 400 '{"object": "error", "message": "flat"}')" "$(http 200 "$chunk")" \
		"$(http 200 "$chunk"$'event: error\ndata: {"error": {"message": "midway"}}\n\n')" "$(http 200 '')"
	for words in 'plain words' 'in an array' flat 'ended in mid-reply' midway empty; do
		fails model_error "$words" llm-gen --retries 0 task
	done
}

@test "a reply that was cut off or refused gives no program" {
	model "$(http 200 '{"choices": [{"message": {"content": "print(1)"}, "finish_reason": "length"}]}')" \
		"$(http 200 '{"choices": [{"message": {"content": null, "refusal": "I will not."}}]}')"
	fails reply_cut_off "cut off" llm-gen task
	holds '.files == null'
	fails no_code "I will not." llm-gen task
}

@test "a terminal shows that the model is answering, and a pipe does not" {
	model "$CODE"
	expect 0 on_terminal 'llm-gen task >/dev/null'
	[[ $output == *"the model is answering"* ]]
	expect 0 llm-gen task
	[[ ! $stderr ]]
}
