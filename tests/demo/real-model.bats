# `make demo` with no key and an empty cache, but with conda-forge's Ollama and the smallest real model.
# That model often writes a wrong program, so no test here needs it to write a right one.
# bats file_tags=slow

# The helpers drop the settings that lead to a mirror.
mirror=$(export -p | grep -E '^declare -x (HF_\w+|(https?|all|no)_proxy|(HTTPS?|ALL|NO)_PROXY)=' | sed 's/ -x/ -gx/') || true
load ../helpers/common

setup() {
	enter_scratch && needs_sandbox || return
	eval "$mirror"
	# On a busy machine, several threads would spend minutes waiting for each other.
	export SBX_CACHE_DIR=$BATS_FILE_TMPDIR/cache LLAMA_ARG_THREADS=1
	mkdir -p "$SBX_CONFIG_DIR/local"
	jq 'map(select(.by_name_only) | del(.by_name_only))' "$BUILD/share/sbx/shell/llm-local/models.json" >"$SBX_CONFIG_DIR/local/models.json"
	jq 'del(."llama.cpp")' "$BUILD/share/sbx/shell/llm-local/engines.json" >"$SBX_CONFIG_DIR/local/engines.json"
	cat >ask <<'END'
jq -n --arg content "$1" '{messages: [{role: "user", $content}], temperature: 0, max_tokens: 20}' |
	curl -s -H "Authorization: Bearer $OPENAI_API_KEY" --json @- "$OPENAI_BASE_URL/chat/completions"
END
}

run_demo() {
	MAKEFLAGS='' expect 0 make -s -C "$TESTS/.." -o all BUILD="$BUILD" demo \
		DEMO_OPTIONS='--json --no-fail --attempts 2 --temperature 0.8 --max-tokens 400'
}

@test "the demo fetches a model, runs its program, and gives the check's verdict" {
	run_demo
	[[ $stderr == *"converting HuggingFaceTB/SmolLM2-135M-Instruct"*"using HuggingFaceTB/SmolLM2-135M-Instruct"* ]]
	# This model often answers without any program.
	for _ in {1..25}; do
		! holds .result || break
		run_demo
	done
	holds '.error == null and .usage.completion_tokens > 0 and (.files | any(.path == "main.py" and .text != ""))'
	holds '(.result.exit_code | type) == "number" and (.verdict.decision == "finish") == (.result.exit_code == 0)'
	[[ ! $(ls -A "$TMPDIR") && ! $(find "$SBX_CACHE_DIR" -name '*.safetensors' -o -name '*.part') ]]
}

@test "the converted model makes sense" {
	expect 0 llm-local sh ask 'What is the capital of France?'
	holds '.choices[0].message.content | contains("Paris")'
}

@test "two requests at once each get the whole context, and a longer one is refused" {
	# Each digit is a token.
	expect 0 llm-local --context 1024 --parallel 2 sh -c 'sh ask "$1" >a & sh ask "$2" >b; wait; cat a b; sh ask "$1$2"' - \
		"$(printf '1%.0s' {1..800})" "$(printf '2%.0s' {1..800})"
	all_hold 'length == 3 and (.[:2] | all(.usage.prompt_tokens > 800)) and .[2].error.code == "context_length_exceeded"'
}
