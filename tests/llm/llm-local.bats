# How llm-local gets an engine and runs a command beside it, and how the demo uses that.
load llm-local

@test "the command gets the variables, stdin and its own status, and the server is stopped" {
	expect 7 local_model -m tiny.gguf -- sh -c 'curl -sf "$OPENAI_BASE_URL" && cat && echo "$OPENAI_MODEL $OPENAI_API_KEY"; exit 7' <<<input
	[[ $output == $'input\ntiny '"$(jq -r .key "$LLAMA_DOUBLE_LOG")" ]]
	jq -en 'input | .key as $key | .argv | index("127.0.0.1") and all(contains($key) | not)' <"$LLAMA_DOUBLE_LOG"
	server_is_gone
	[[ ! $(ls -A "$TMPDIR") ]]
}

@test "the server is stopped when llm-local is interrupted or killed" {
	for signal in TERM KILL; do
		rm -f running
		in_background llm-local --server "$TESTS/fakes/llama-server" -m tiny.gguf -- sh -c 'echo $$ >running; exec sleep 20'
		eventually test -s running
		started+=("$(<running)")
		kill -$signal "$pid" && wait "$pid" || true
		eventually server_is_gone
	done
}

@test "a missing server is fetched once, without conda" {
	! type -P llama-server || skip "this machine has its own llama-server"
	install -D "$TESTS/fakes/llama-server" llama-b1/llama-server
	tar -czf hub/llama.tar.gz llama-b1
	SBX_LLAMA_SHA256=0 fails download_failed SHA-256 llm-local -m tiny.gguf true
	expect 0 llm-local -m tiny.gguf true
	rm hub/llama.tar.gz
	expect 0 llm-local -m tiny.gguf true
}

@test "a server that dies, a bad model and a missing command are named" {
	fails model_unreachable "did not start" llm-local --server false -m tiny.gguf touch ran
	fails usage "neither a file nor" local_model -m nonsense true
	fails usage "not a GGUF" local_model -m /etc/passwd true
	fails usage "no command" local_model -m tiny.gguf
	[[ ! -e ran ]]
}

@test "the command asks for text, and reaches no other provider" {
	SBX_PROVIDER=anthropic ANTHROPIC_API_KEY=theirs SBX_API_KEY=theirs SBX_SMALL_MODEL=theirs \
		expect 0 local_model -m tiny.gguf llm-gen --small --dry-run task
	holds '.model == "tiny" and .response_format == null and .tools == null'
	[[ $stderr == *"would post this to http://127.0.0.1:"* ]]
	SBX_FORMAT=schema expect 0 local_model -m tiny.gguf llm-gen --dry-run task
	holds '.response_format.type == "json_schema"'
}

@test "each parallel request gets the whole context, from either engine" {
	expect 0 local_model -m tiny.gguf --context 1000 --parallel 3 true
	jq -en 'input.argv | join(" ") | contains("--parallel 3 --ctx-size 3000 --n-predict 250")' <"$LLAMA_DOUBLE_LOG"
	expect 0 local_model -m tiny.gguf --context 1000 true
	jq -en 'input.argv | join(" ") | contains("--parallel 1 --ctx-size 1000 ")' <"$LLAMA_DOUBLE_LOG"
	repository owner/model
	expect 0 with_ollama -m owner/model --context 1000 --parallel 3 true
	ollama_got 'map(select(.body.parameters)) | last | .env.OLLAMA_NUM_PARALLEL == "3" and .body.parameters.num_ctx == 1000'
	fails usage --parallel local_model -m tiny.gguf --parallel 0 true
}

@test "llama.cpp's variable for the number of threads holds for Ollama too" {
	repository owner/model
	LLAMA_ARG_THREADS=3 expect 0 with_ollama -m owner/model true
	ollama_got 'any(.body.parameters.num_thread == 3)'
	LLAMA_ARG_THREADS=many fails usage LLAMA_ARG_THREADS with_ollama -m owner/model true
}

@test "without llama.cpp's release, conda-forge's Ollama is installed once" {
	two_engines
	repository owner/model
	expect 0 llm-local -m owner/model llm-gen --raw task
	[[ $output == 'print(0, 1, '* && $stderr == *"cannot get llama.cpp"*"HTTP 404"*"trying conda-forge's Ollama"* ]]
	[[ ! $(find "$cache" -name '*.conda*' -o -name '*.zst') ]]
	rm "$scratch/hub.log"
	expect 0 llm-local -m owner/model true
	[[ ! -e $scratch/hub.log ]]
}

@test "if no engine can be had, the message says what was tried; a conda client is the last resort" {
	two_engines
	echo changed >>"$package"
	fails download_failed "set OPENAI_API_KEY" llm-local -m tiny.gguf true
	holds '.error.message | test("llama.cpp .*404.*Ollama .*SHA-256.*micromamba")'
	leaves_nothing
	rm clients/micromamba
	printf '#!/bin/sh\ninstall -D bin/ollama "$5/bin/ollama"\n' >clients/micromamba && chmod +x clients/micromamba
	repository owner/model
	expect 0 llm-local -m owner/model true
}

@test "Ollama answers only chats that bear the key and fit, and ends with the command" {
	repository owner/model
	cat >ask <<'END'
post() { curl -so /dev/null -w '%{http_code} ' -H "Authorization: Bearer $1" -d "$3" "${OPENAI_BASE_URL%/v1}$2"; }
post "$OPENAI_API_KEY" /v1/chat/completions '{"messages": []}'
post wrong /v1/chat/completions '{"messages": []}'
post "$OPENAI_API_KEY" /api/pull '{}'
post "$OPENAI_API_KEY" /v1/chat/completions '[]'
post "$OPENAI_API_KEY" /v1/chat/completions "{\"messages\": [\"$(seq -s ' ' 2000)\"]}"
END
	HF_TOKEN=hf_secret expect 0 with_ollama -m owner/model --context 1000 sh ask
	[[ $output == '200 401 404 400 400 ' && ! $(ls -A "$TMPDIR") ]]
	ollama_got 'map(select(.path == "/v1/chat/completions")) | length == 1 and (.[0].env | has("HF_TOKEN") | not)'
	ollama_is_gone
	fails model_unreachable "did not start" with_ollama -m tiny.gguf true
}

@test "a cache of format 1, as version 0.1.0 left it, is used without a download" {
	! type -P llama-server || skip "this machine has its own llama-server"
	install -D tiny.gguf "$cache/models/Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF/qwen2.5-coder-1.5b-instruct-q4_k_m.gguf"
	install -D tiny.gguf "$cache/models/owner/repo/old.gguf"
	for server in release/llama-b11146/llama-server conda/bin/llama-server; do
		install -D "$TESTS/fakes/llama-server" "$cache/$server"
		ln -sfn $server "$cache/llama-server"
		expect 0 llm-local "${SHOW_MODEL[@]}"
		[[ $output == qwen2.5-coder-1.5b-instruct-q4_k_m && $(jq -r '.argv[0]' "$LLAMA_DOUBLE_LOG") == */$server ]]
	done
	expect 0 llm-local -m owner/repo/old.gguf true
	[[ ! -e $scratch/hub.log ]]
}

demo() { MAKEFLAGS='' make -s -C "$TESTS/.." -o all BUILD="$BUILD" demo "$@"; }

@test "with no key, the demo takes a local model" {
	needs_sandbox
	two_engines && three_models
	OPENAI_API_KEY=' ' expect 0 demo DEMO_OPTIONS=--dry-run
	holds '.temperature == 0.2'
	expect 0 demo DEMO_OPTIONS='--dry-run --temperature 0'
	holds '.temperature == 0'
	expect 0 demo
	[[ $stderr == *"using owner/second"*"solved after 1 attempt"* && $output == *'21 34'* ]]
}

@test "the demo's check refuses every wrong program, and the demo starts again" {
	needs_sandbox
	right='0, 1, 1, 2, 3, 5, 8, 13, 21, 34'
	model "$(fenced pass)" "$(fenced "print($right, 55)")" "$(fenced 'print(*range(10))')" \
		"$(fenced "print($right); 1 / 0")" "$(fenced "for i, n in enumerate([$right]): print(f'F({i}) = {n}')")"
	expect 0 demo
	[[ $stderr == *"starting again"*"starting again"*"solved after 1 attempt"* && $stderr != *llm-local* ]]
	requests 'length == 5'
	model "$(fenced "print($right, ' ' * 1000, *range(1000))")"
	expect 2 demo
	[[ $(prompt 7) == *"far too much"* && $(prompt 7) != *'998 999'* ]]
}

@test "the demo takes the user's task, and any provider" {
	needs_sandbox
	model ANY
	OPENAI_API_KEY='' expect 0 demo TASK="print \"one\"; it's easy"
	[[ $(prompt 1) == *"print \"one\"; it's easy"* && $(prompt 1) != *check.py* ]]
	unset "${!OPENAI_@}"
	echo '{"mine": {"base_url": "http://127.0.0.1:1", "keys": ["MY_KEY"], "model": "m"}}' >"$SBX_CONFIG_DIR/providers.json"
	for setting in MY_KEY=k SBX_PROVIDER=groq $(jq -r '.[] | select(.model) | .keys[] + "=k"' "$BUILD/share/sbx/providers.json"); do
		expect 0 demo "$setting" DEMO_OPTIONS=--dry-run
		[[ $stderr == *"would post this"* && $stderr != *llm-local* ]]
	done
}
