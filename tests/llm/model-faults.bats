# Servers that give up, fall silent, cut the prompt, split characters, or refuse a whole batch.
load ../helpers/common

CODE=$(fenced 'print(1)')

chunk() { $JQ -cn --arg content "$1" --arg reason "${2-}" '{choices: [{delta: {$content}, finish_reason: $reason}]}' | sed 's/^/data: /'; }
with_context() { $JQ -n --arg text "$1" --argjson times "$2" '{task: "t", context: [{source: "s", title: "t", text: ($text * $times)}]}'; }
twelve() { $JQ -cn 'range(12) | {task: "task \(.)", result: {exit_code: 0}}'; }

@test "only known endings mean that a reply is complete" {
	local bad=(abort aborted insufficient_system_resource MAX_TOKENS model_length SAFETY newly_invented)
	local good=(stop STOP eos end_turn tool_calls) replies=()
	for reason in "${bad[@]}" "${good[@]}"; do
		replies+=("$(http 200 "$(chunk $'```python\nprint(1)' "$reason")")")
	done
	model "${replies[@]}"
	for _ in "${bad[@]}"; do
		fails reply_cut_off "cut off" llm-gen task
		holds '.files == null'
	done
	for _ in "${good[@]}"; do
		expect 0 llm-gen task
	done
}

@test "a stream that falls silent is retried, unless the reply was whole" {
	model "STALL $(chunk "$(fenced 'print(2)')")" "$CODE" "STALL $(chunk "$CODE" stop)" 'STALL : thinking'
	expect 0 llm-gen --model-idle 0.2 --raw task
	[[ $output == 'print(1)' && $stderr == *retrying*--model-idle* ]]
	expect 0 llm-gen --model-idle 0.2 --retries 0 task
	fails model_timeout --model-idle llm-gen --model-idle 0.2 --retries 0 task
	holds .error.retryable
}

@test "the wait for a stream to begin is not a silence" {
	model HANG
	fails model_timeout --model-timeout llm-gen --model-idle 0.05 --model-timeout 0.4 task
}

@test "JSON that the server itself finds invalid is asked for again, and then as text" {
	invalid=$(refusal 400 'Generated JSON does not match the expected schema.' json_validate_failed)
	model "$invalid" "$invalid" "$CODE" "$invalid"
	expect 0 llm-gen task
	holds '.attempt == 1'
	requests 'map(.body.response_format.type) == ["json_schema", "json_schema", null]'
	fails model_error "does not match" llm-gen task
	requests 'length == 6'
}

@test "a format that is refused only in a stream is kept" {
	model "$(refusal 400 '`response_format` does not support streaming')" "$CODE"
	expect 0 llm-gen task
	requests '.[1].body | .stream == null and .response_format.type == "json_schema"'
}

@test "a prompt that is too large for the model or for a minute's allowance is shortened" {
	model "$(refusal 429 'Request too large for m on tokens per min (TPM): Limit 30000, Requested 40000.' rate_limit_exceeded)" \
		"$(http 400 '{"code": "invalid argument", "error": "The maximum prompt length is 8 but the request contains 9 tokens."}')" "$CODE"
	expect 0 llm-gen < <(with_context 'word ' 30000)
	requests 'map(.body.messages[1].content | length) | length == 3 and .[1] < .[0] / 2 and .[2] < .[1] / 2'
}

@test "a prompt that the server cut unasked is shortened, with one warning that names the window" {
	model "WINDOW 2050 $(fenced 'print(2)')" "WINDOW 2050 $CODE"
	expect 0 llm-gen < <(with_context 'word ' 30200 && with_context 'more ' 30200)
	all_hold 'map([.solution.code, .attempt, .usage.calls]) == [["print(1)\n", 1, 2], ["print(1)\n", 1, 1]]'
	[[ $stderr == *warning*"2050 tokens"*OLLAMA_CONTEXT_LENGTH* && $stderr != *$'\n'* ]]
	requests 'all(.[1:][]; .body.messages | map(.content) | add | length < 2050 * 4)'
	fails context_overflow "2050 tokens" llm-gen < <(jq -n '{task: ("word " * 30000)}')
}

@test "a long prompt of few tokens is not taken for a cut one" {
	model "WINDOW 2050 $CODE"
	expect 0 llm-gen < <(with_context "$(printf 'a%100s' '')" 1400)
	[[ ! $stderr ]]
}

@test "a batch halts at the first error that every record would meet" {
	while read -r status kind code words; do
		: >"$scratch/requests"
		model "$(refusal "$status" "$words" "$kind")"
		for tool in llm-gen llm-judge 'sbx-each --halt llm-gen'; do
			# shellcheck disable=SC2086 # a command and its arguments
			expect 125 $tool < <(twelve)
			all_hold --arg code "$code" 'length == 12 and all(.error.code == $code)
				and all(.[1:][]; .error.message | startswith("not started"))'
		done
		requests 'length == 3'
	done <<-END
		400 - no_credit Your credit balance is too low to access the API.
		400 - auth_failed API key not valid. Please pass a valid API key.
		404 model_not_found model_error The model does not exist.
	END
}

@test "the loop's batch halts for an unknown model too" {
	needs_sandbox
	model "$(refusal 404 'The model does not exist.' model_not_found)"
	expect 125 sbx-loop < <(twelve)
	all_hold 'length == 12 and all(.error.message | contains("--model"))'
	requests 'length == 1'
}

@test "an error that concerns one record halts nothing" {
	model "$(refusal 400 'This prompt is odd.')" "$(refusal 404 'Nothing is recorded for this.')" "$(refusal 403 'flagged')" "$CODE"
	expect 125 llm-gen < <(twelve)
	all_hold 'map(select(.solution)) | length == 9'
}

@test "half a surrogate pair is read, and a pair that is split between events is joined" {
	pieces() { printf 'data: {"choices": [{"delta": {"content": "%s"}}]}\n\n' "$@" && echo 'data: [DONE]'; }
	model "$(http 200 '{"choices": [{"message": {"content": "print(1) # \ud83d"}}]}')" \
		"$(http 200 "$(pieces 'print(1) # \ud83d' '' '\ude00\uD83D' '\uDE01 \ud83d' ' ' '\ude00')")"
	[[ $(llm-gen --raw task) == 'print(1) # �' ]]
	[[ $(llm-gen --raw task) == 'print(1) # 😀😁 � �' ]]
}

@test "text is the same wherever the events split it, in either protocol" {
	python3 - <<-'END'
		import json, random
		random.seed(1)
		text = "print(1) # " + "".join(random.choices('a"\\ué€😀🎉', k=400)) + "."
		units = text.encode("utf-16-le")
		cuts = sorted([0, len(units), *(2 * random.randrange(len(units) // 2) for _ in range(400))])
		pieces = [units[a:b].decode("utf-16-le", "surrogatepass") for a, b in zip(cuts, cuts[1:])]
		streams = {
		    "chat": [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
		    + [{"choices": [{"finish_reason": "stop"}]}],
		    "messages": [{"type": "message_start"}]
		    + [{"type": "content_block_delta", "delta": {"type": "text_delta", "text": piece}} for piece in pieces]
		    + [{"type": "message_delta", "delta": {"stop_reason": "end_turn"}}],
		}
		for name, events in streams.items():
		    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
		    open(name, "w").write("HTTP " + json.dumps({"status": 200, "body": body}))
		open("expected", "wb").write(text.encode() + b"\n")
	END
	provider anthropic @messages
	llm-gen --raw task | cmp - expected
	model @chat
	llm-gen --raw task | cmp - expected
}

@test "a key that the server echoes is hidden, also where a message is cut" {
	local key=sk-test-0123456789 replies=()
	padded() { printf "%0$(($1 - 12))d%s" 0 "$key"; }
	replies=("$(refusal 400 "$(padded 900)")" "$(http 502 "$(padded 300)")" "$(http 200 "data: $(padded 200)")"
		"$(http 400 "{\"error\": {\"message\": \"m\", \"metadata\": {\"raw\": \"$(padded 400)\"}}}")"
		"$(http 200 "{\"choices\": [{\"message\": {\"refusal\": \"$(padded 500)\"}}]}")")
	model "${replies[@]}" "$(padded 300)"
	for _ in "${replies[@]}"; do
		expect 125 llm-gen --retries 0 task
		[[ $output == *'0***'* && $output$stderr != *sk-test* ]]
	done
	expect 1 llm-judge <<<'{"task": "t", "result": {"exit_code": 0}}'
	[[ $output == *'0***'* && $output != *sk-test* ]]
}

@test "cached tokens are counted where a server reports them" {
	model "$(http 200 '{"choices": [{"message": {"content": "print(1)"}}],
		"usage": {"prompt_tokens": 9, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 7}}}')"
	expect 0 llm-gen task
	holds '.usage == {calls: 1, prompt_tokens: 9, completion_tokens: 1, cached_tokens: 7}'
}
