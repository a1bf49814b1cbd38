# llm-local, with fakes of its engines, of the model hub and of a conda channel.
load ../helpers/common

setup() {
	enter_scratch
	export LLAMA_DOUBLE_LOG=$scratch/llama.json
	mkdir -p hub/owner/repo/resolve/main
	echo GGUF-weights | tee tiny.gguf >hub/owner/repo/resolve/main/small.gguf
	serve hub.py hub "$scratch/hub.log"
	hub=http://127.0.0.1:$port cache=$SBX_CACHE_DIR/llm-local-v1
	export HF_ENDPOINT=$hub SBX_LLAMA_URL=$hub/llama.tar.gz CONDA_CHANNEL_ALIAS=$hub
	mkdir -p "$SBX_CONFIG_DIR/local" bin
	cp "$TESTS/fakes/ollama" bin
}

SMALL=hub/owner/repo/resolve/main/small.gguf
SHOW_MODEL=(printenv OPENAI_MODEL)

local_model() { llm-local --server "$TESTS/fakes/llama-server" "$@"; }
server_is_gone() { is_gone "$($JQ .pid "$LLAMA_DOUBLE_LOG")"; }
with_ollama() { llm-local --server "$PWD/bin/ollama" "$@"; }
ollama_got() { $JQ -es "$@" bin/ollama.log >/dev/null; }
ollama_is_gone() { is_gone "$($JQ -s 'last.pid' bin/ollama.log)"; }
sum_of() { sha256sum <"$1" | cut -c -64; }
leaves_nothing() { [[ ! $(find "$cache" "$TMPDIR" ! -type d ! -name lock) ]]; }

# repository NAME [ARCHITECTURE]: puts a model of safetensors on the hub, and sets repo to its directory.
repository() {
	repo=hub/$1/resolve/main
	mkdir -p "$repo"
	echo "{\"architectures\": [\"${2:-LlamaForCausalLM}\"]}" >"$repo/config.json"
	echo '{"chat_template": "<|im_start|>"}' >"$repo/tokenizer_config.json"
	echo "weights of $1" >"$repo/model.safetensors"
}

# A table of three models, of which the hub has the last two, but only as main.
three_models() {
	repository owner/second
	jq -n --arg second "$(sum_of "$repo/model.safetensors")" --arg third "$(sum_of $SMALL)" '[
		{name: "owner/best/best.gguf"},
		{name: "owner/second", about: "a fair one", revision: "abc", quantize: "q8_0", files: {"model.safetensors": $second}},
		{name: "owner/repo/small.gguf", files: {"small.gguf": $third}}]' >"$SBX_CONFIG_DIR/local/models.json"
}

# A table of engines, of which the hub has only Ollama.  The conda clients on PATH fail.
two_engines() {
	! type -P llama-server ollama || skip "this machine has its own engine"
	unset SBX_LLAMA_URL
	package=hub/conda-forge/linux-64/ollama.conda
	mkdir -p "${package%/*}" clients
	tar --zstd -cf pkg-ollama.tar.zst bin && python3 -m zipfile -c $package pkg-ollama.tar.zst
	jq -n --arg arch "$HOSTTYPE" --arg hub "$hub" --arg sum "$(sum_of $package)" '{
		"llama.cpp": {($arch): [{url: "\($hub)/llama.tar.gz", sha256: $sum}]},
		ollama: {($arch): [{url: "http://127.0.0.1:0/conda-forge/linux-64/ollama.conda", sha256: $sum}]}
	}' >"$SBX_CONFIG_DIR/local/engines.json"
	ln -s /bin/false clients/micromamba
	PATH=$PWD/clients:$PATH
}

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

@test "a model is downloaded once, with the user's token" {
	HF_TOKEN=hf_secret expect 0 local_model -m owner/repo/small.gguf true
	[[ $stderr == *downloading* ]]
	expect 0 local_model -m owner/repo/small.gguf true
	[[ $(grep -c ^GET "$scratch/hub.log") == 1 ]]
	grep -q 'Bearer hf_secret' "$scratch/hub.log"
}

@test "a download that is missing, no model, or not the pinned one is refused and not kept" {
	fails download_failed "--model FILE" local_model -m owner/repo/absent.gguf true
	echo '<html>' >hub/owner/repo/resolve/main/page.gguf
	fails download_failed "not a GGUF" local_model -m owner/repo/page.gguf true
	expect 125 local_model true
	path=$(sed -n 's/^GET \([^ ]*Qwen[^ ]*\).*/\1/p' "$scratch/hub.log")
	install -D tiny.gguf "hub$path"
	fails download_failed SHA-256 local_model true
	[[ ! $(find "$SBX_CACHE_DIR" -name '*.gguf*') ]]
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

@test "the first model of the table that can be had is taken, and later runs keep to it" {
	three_models
	expect 0 with_ollama "${SHOW_MODEL[@]}"
	[[ $output == second && $stderr == *"cannot get owner/best/best.gguf"*"HTTP 404"* ]]
	[[ $stderr == *"using owner/second, a fair one: no better one could be had"* ]]
	ollama_got 'any(.body.quantize == "q8_0")'
	install -D tiny.gguf hub/owner/best/resolve/main/best.gguf
	rm "$scratch/hub.log"
	expect 0 local_model "${SHOW_MODEL[@]}"
	[[ $output == second && $stderr == *"remove '$cache/default-model' to try again"* && ! -e $scratch/hub.log ]]
	rm "$cache/default-model"
	expect 0 local_model "${SHOW_MODEL[@]}"
	[[ $output == best && $stderr == *"using owner/best/best.gguf: it is the first choice"* ]]
}

@test "a pinned revision is preferred to main, and a file with another hash is passed over" {
	three_models
	cp -r "$repo" "$repo/../abc"
	echo changed >"$repo/model.safetensors"
	expect 0 with_ollama "${SHOW_MODEL[@]}"
	[[ $output == second ]]
	rm -r "$cache" hub/owner/second/resolve/abc
	PATH=$PWD/bin:$PATH expect 0 local_model "${SHOW_MODEL[@]}"
	[[ $output == small && $stderr == *"cannot get owner/second: model.safetensors does not have the expected SHA-256"* ]]
	[[ ! -e $cache/safetensors/owner/second ]]
}

@test "everything in the shipped tables is pinned" {
	jq -en 'input | length > 1 and all((.revision | test("^[0-9a-f]{40}$")) and (.files | length > 0 and all(test("^[0-9a-f]{64}$"))))' \
		<"$BUILD/share/sbx/shell/llm-local/models.json"
	jq -en '[input[][][]] | length > 1 and all(.sha256 | test("^[0-9a-f]{64}$"))' <"$BUILD/share/sbx/shell/llm-local/engines.json"
}

@test "a model that the table lacks is checked against the hub's own hash" {
	echo "{\"etag\": \"$(sum_of /dev/null)\"}" >$SMALL.fault
	fails download_failed SHA-256 local_model -m owner/repo/small.gguf true
	leaves_nothing
	echo "{\"etag\": \"$(sum_of $SMALL)\"}" >$SMALL.fault
	expect 0 local_model -m owner/repo/small.gguf true
}

@test "if no model can be had, the message lists what was tried and how to give a key" {
	three_models
	rm -r hub/owner
	fails download_failed "set OPENAI_API_KEY" local_model touch ran
	holds '.error.message | test("Tried owner/best/best.gguf .*404.*owner/second .*404.*owner/repo/small.gguf .*404")'
	[[ ! -e ran ]]
	leaves_nothing
}

@test "a proxy's refusal is named" {
	http_proxy=$hub https_proxy=$hub HF_ENDPOINT=https://127.0.0.1:1 \
		fails download_failed 501 local_model -m owner/repo/small.gguf true
}

@test "safetensors are converted once, for either engine, and only the result is kept" {
	repository owner/model
	PATH=$PWD/bin:$PATH expect 0 local_model -m owner/model true
	[[ $(find "$cache" "$TMPDIR" ! -type d ! -name lock) == "$cache/converted/owner/model.gguf" ]]
	grep -q 'weights of owner/model' "$(jq -r '.argv[2]' "$LLAMA_DOUBLE_LOG")"
	ollama_is_gone
	rm -r hub/owner
	expect 0 with_ollama -m owner/model true
	[[ $stderr != *convert* && $stderr != *"no chat template"* ]]
}

@test "shards and a separate chat template are fetched, but no path that leaves the directory" {
	repository owner/model
	echo '{"weight_map": {"a": "../../x.safetensors"}}' >"$repo/model.safetensors.index.json"
	fails download_failed "plain safetensors" with_ollama -m owner/model true
	echo '{"weight_map": {"a": "1.safetensors", "b": "2.safetensors", "c": "1.safetensors"}}' >"$repo/model.safetensors.index.json"
	printf one >"$repo/1.safetensors" && printf two >"$repo/2.safetensors"
	echo 'its own template' >"$repo/chat_template.jinja"
	expect 0 with_ollama -m owner/model true
	[[ $(tail -c 6 "$cache/converted/owner/model.gguf") == onetwo && $stderr == *"no chat template for this model"* ]]
	grep -q 'its own template' "$cache/converted/owner/model.gguf"
}

@test "SmolLM's tokenizer gets its name, and the weights stay aligned" {
	repository owner/model
	echo '{"pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]}}' >"$repo/tokenizer.json"
	expect 0 with_ollama -m owner/model true
	grep -q smollm "$cache/converted/owner/model.gguf"
	offset=$(grep -abo 'weights of owner/model$' "$cache/converted/owner/model.gguf")
	((${offset%%:*} % 32 == 0))
}

@test "an architecture that cannot be converted is refused before its weights are fetched" {
	repository owner/model NewForCausalLM
	fails download_failed 'unsupported architecture' with_ollama -m owner/model true
	refute grep '^GET.*model.safetensors ' "$scratch/hub.log"
	leaves_nothing
}

@test "the disk is checked before a download, with room for converting" {
	free=$(($(stat -f -c '%a * %S' .)))
	echo "{\"size\": $((2 * free))}" >$SMALL.fault
	fails disk_full SBX_CACHE_DIR local_model -m owner/repo/small.gguf true
	repository owner/model
	echo "{\"size\": $((free * 2 / 3))}" >"$repo/model.safetensors.fault"
	fails disk_full "B of disk" with_ollama -m owner/model true
	refute grep -E '^GET.*(small.gguf|model.safetensors) ' "$scratch/hub.log"
	leaves_nothing
}

@test "a conversion that is interrupted or fills the disk keeps the download, and nothing else" {
	repository owner/model
	echo HANG >"$repo/model.safetensors"
	in_background llm-local --server "$PWD/bin/ollama" -m owner/model true
	eventually grep -qs quantize bin/ollama.log
	kill "$pid" && wait "$pid" || true
	eventually ollama_is_gone
	[[ ! -e $cache/converting && ! -e $cache/converted && ! $(ls -A "$TMPDIR") ]]
	echo FULL >"$cache/safetensors/owner/model/model.safetensors"
	fails disk_full "filled up" with_ollama -m owner/model true
	[[ ! -e $cache/converting && -s $cache/safetensors/owner/model/model.safetensors ]]
}

@test "a download shows its size and progress, and the next run resumes it" {
	{ echo GGUF && seq 200000; } | head -c 1000000 >$SMALL
	echo '{"hang": 600000}' >$SMALL.fault
	in_background llm-local --server "$TESTS/fakes/llama-server" -m owner/repo/small.gguf true 2>said
	eventually grep -qE 'downloaded [0-9]+KB of 1.0MB \([0-9]+%\)' said
	kill "$pid" && wait "$pid" || true
	[[ $(<said) == *"downloading small.gguf (1.0MB)"*"the next run will resume"* ]]
	rm $SMALL.fault
	expect 0 local_model -m owner/repo/small.gguf true
	[[ $stderr == *"resuming small.gguf at"* ]]
	grep -qE '^GET .* bytes=[1-6][0-9]{5}-' "$scratch/hub.log"
	cmp $SMALL "$cache/models/owner/repo/small.gguf"
}

@test "a broken connection, a server that cannot resume, and a stale part all end in the right file" {
	file=$cache/models/owner/repo/small.gguf
	mkdir -p "${file%/*}"
	for fault in '{"cut": 3}|GG' '{"ranges": false}|GG' "{\"etag\": \"$(sum_of $SMALL)\"}|old"; do
		echo "${fault%|*}" >$SMALL.fault
		printf %s "${fault#*|}" >"$file.part"
		expect 0 local_model -m owner/repo/small.gguf true
		cmp $SMALL "$file"
		rm "$file"
	done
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
	echo changed >>$package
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
	OPENAI_API_KEY=' ' expect 0 demo
	[[ $stderr == *"using owner/second"*"solved after 1 attempt"* && $output == *'21 34'* ]]
}

@test "the demo's check refuses every wrong program" {
	needs_sandbox
	right='0, 1, 1, 2, 3, 5, 8, 13, 21, 34'
	model "$(fenced pass)" "$(fenced "print($right, 55)")" "$(fenced 'print(*range(10))')" \
		"$(fenced "print($right); 1 / 0")" "$(fenced "for i, n in enumerate([$right]): print(f'F({i}) = {n}')")"
	expect 0 demo
	[[ $stderr == *"solved after 5 attempts"* && $stderr != *llm-local* ]]
	model "$(fenced "print($right, ' ' * 1000, *range(1000))")"
	expect 2 demo DEMO_OPTIONS='--attempts 2'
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
