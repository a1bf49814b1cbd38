# The suites of llm-local use fakes of its engines, of the model hub and of a conda channel.
# shellcheck disable=SC2034,SC2154 # The variables are shared with common.bash and the suites.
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
