# How llm-local chooses a model and downloads it.
load llm-local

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
	echo "{\"etag\": \"$(sum_of /dev/null)\"}" >"$SMALL.fault"
	fails download_failed SHA-256 local_model -m owner/repo/small.gguf true
	leaves_nothing
	echo "{\"etag\": \"$(sum_of "$SMALL")\"}" >"$SMALL.fault"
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

@test "the disk is checked before a download, with room for converting" {
	free=$(($(stat -f -c '%a * %S' .)))
	echo "{\"size\": $((2 * free))}" >"$SMALL.fault"
	fails disk_full SBX_CACHE_DIR local_model -m owner/repo/small.gguf true
	repository owner/model
	echo "{\"size\": $((free * 2 / 3))}" >"$repo/model.safetensors.fault"
	fails disk_full "B of disk" with_ollama -m owner/model true
	refute grep -E '^GET.*(small.gguf|model.safetensors) ' "$scratch/hub.log"
	leaves_nothing
}

@test "a download shows its size and progress, and the next run resumes it" {
	{ echo GGUF && seq 200000; } | head -c 1000000 >"$SMALL"
	echo '{"hang": 600000}' >"$SMALL.fault"
	in_background llm-local --server "$TESTS/fakes/llama-server" -m owner/repo/small.gguf true 2>said
	eventually grep -qE 'downloaded [0-9]+KB of 1.0MB \([0-9]+%\)' said
	kill "$pid" && wait "$pid" || true
	[[ $(<said) == *"downloading small.gguf (1.0MB)"*"the next run will resume"* ]]
	rm "$SMALL.fault"
	expect 0 local_model -m owner/repo/small.gguf true
	[[ $stderr == *"resuming small.gguf at"* ]]
	grep -qE '^GET .* bytes=[1-6][0-9]{5}-' "$scratch/hub.log"
	cmp "$SMALL" "$cache/models/owner/repo/small.gguf"
}

@test "a broken connection, a server that cannot resume, and a stale part all end in the right file" {
	file=$cache/models/owner/repo/small.gguf
	mkdir -p "${file%/*}"
	for fault in '{"cut": 3}|GG' '{"ranges": false}|GG' "{\"etag\": \"$(sum_of "$SMALL")\"}|old"; do
		echo "${fault%|*}" >"$SMALL.fault"
		printf %s "${fault#*|}" >"$file.part"
		expect 0 local_model -m owner/repo/small.gguf true
		cmp "$SMALL" "$file"
		rm "$file"
	done
}
