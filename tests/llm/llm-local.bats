# llm-local, against a stand-in for llama.cpp's server and a loopback hub.
load ../helpers/common

setup() {
	enter_scratch
	export LLAMA_DOUBLE_LOG=$scratch/llama.json
	mkdir -p hub/owner/repo/resolve/main
	echo GGUF-weights | tee tiny.gguf >hub/owner/repo/resolve/main/small.gguf
	serve files.py hub "$scratch/hub.log"
	export HF_ENDPOINT=http://127.0.0.1:$port SBX_LLAMA_URL=http://127.0.0.1:$port/llama.tar.gz
}

local_model() { llm-local --server "$TESTS/fakes/llama-server" "$@"; }
server_is_gone() { is_gone "$(jq .pid "$LLAMA_DOUBLE_LOG")"; }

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
	path=$(sed -n 's/^GET \(.*Qwen.*\) HTTP.*/\1/p' "$scratch/hub.log")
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
