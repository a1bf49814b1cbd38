# How llm-local converts a model from safetensors to GGUF.
load llm-local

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
