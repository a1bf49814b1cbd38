# Checks our default models, our requests and our fake model against the vendors' newest SDKs.
load ../helpers/common

ANSWER='{"prefix": "", "imports": "", "code": "print(1)"}'

setup() {
	enter_scratch
	[[ -x ${SBX_TEST_MODELS_VENV-}/bin/python ]] || { echo "run this with 'make test-interop'" && return 1; }
}

# sdk ARG...: see model_sdks.py.  It gets none of our environment.
sdk() {
	env -i HOME="$HOME" timeout 120 "$SBX_TEST_MODELS_VENV/bin/python" -I -B "$TESTS/interop/model_sdks.py" "$@"
}

# agrees PROVIDER OPTION...: the SDK sends the same request as llm-gen, and reads the same answer.
agrees() {
	expect 0 llm-gen --raw --provider "$1" "${@:2}" task
	[[ $output == 'print(1)' ]]
	expect 0 sdk repeat "$1" "$port" "$scratch/requests"
	[[ $output == "$ANSWER" ]]
}

@test "every default model is current in its vendor's SDK, where that has a list" {
	for name in openai anthropic gemini groq; do
		for size in --no-stream --small; do
			llm-gen --provider "$name" --dry-run --jq .model "$size" task
		done >models
		mapfile -t models <models
		[[ ${#models[@]} == 2 ]]
		sdk listed "$name" "${models[@]}"
	done
	sdk listed openai "$(llm-gen --provider openrouter --dry-run --jq '.model | ltrimstr("openai/")' task)"
}

@test "a model that has ended, or never was, does not count as current" {
	expect 1 sdk listed openai gpt-5-mini
	[[ $stderr == *"does not list {'gpt-5-mini'}"* ]]
	expect 1 sdk listed anthropic claude-0
	[[ $stderr == *"does not list {'claude-0'}"* ]]
}

@test "OpenAI's SDK sends our requests and reads the fake's replies" {
	model "$ANSWER"
	agrees openai --effort low --temperature 0.5
	agrees openai --no-stream --format tool --max-tokens 100
}

@test "Groq's SDK does too" {
	provider groq "$ANSWER"
	agrees groq
}

@test "Anthropic's SDK does too, whole and streamed, with a schema and with a tool" {
	provider anthropic "$ANSWER"
	agrees anthropic --effort high
	agrees anthropic --no-stream
	agrees anthropic --format tool
	agrees anthropic --no-stream --format tool
}
