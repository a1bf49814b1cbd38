# Choosing a provider, its address and its model, and where each key goes.
load ../helpers/common

CODE=$(fenced 'print(1)')

# goes_to URL COMMAND...: a dry run names this address.
goes_to() {
	expect 0 "${@:2}" --dry-run task
	[[ $stderr == *"would post this to $1" ]]
}

@test "one key alone chooses its vendor's address and a model" {
	goes_to https://api.anthropic.com/v1/messages env ANTHROPIC_API_KEY=k llm-gen
	holds '.model | startswith("claude-")'
	while read -r key base; do
		goes_to "$base/chat/completions" env "$key=k" llm-gen
		holds '.model | length > 0'
	done <<-END
		OPENAI_API_KEY https://api.openai.com/v1
		GEMINI_API_KEY https://generativelanguage.googleapis.com/v1beta/openai
		OPENROUTER_API_KEY https://openrouter.ai/api/v1
		GROQ_API_KEY https://api.groq.com/openai/v1
		DEEPSEEK_API_KEY https://api.deepseek.com
		MISTRAL_API_KEY https://api.mistral.ai/v1
	END
}

@test "each vendor gets its own key and a request that it takes" {
	for name in mistral deepseek groq openrouter gemini anthropic; do
		provider "$name" "$CODE"
		[[ $(llm-gen --raw task) == 'print(1)' ]]
	done
	requests 'map(.headers.Authorization | ltrimstr("Bearer key-of-")) == ["mistral", "deepseek", "groq", "openrouter", "gemini", "anthropic"]
		and .[0].body.stream_options == null and .[1].body.response_format.type == "json_object"
		and .[2].path == "/openai/v1/chat/completions"'
}

@test "OpenAI's variables come first, then Lightning's key, then the table's order, and a name outranks all" {
	export GROQ_API_KEY=k ANTHROPIC_API_KEY=k
	goes_to https://api.anthropic.com/v1/messages llm-gen
	export LIGHTNING_API_KEY=k
	goes_to https://lightning.ai/api/v1/chat/completions llm-gen
	export OPENAI_API_KEY=k
	goes_to https://api.openai.com/v1/chat/completions llm-gen
	export OPENAI_BASE_URL=https://mine.invalid
	goes_to https://mine.invalid/chat/completions llm-gen
	export SBX_PROVIDER=' Groq '
	goes_to https://api.groq.com/openai/v1/chat/completions llm-gen
	goes_to https://mine.invalid/chat/completions llm-gen --provider openai
	fails usage "none of: openai, lightning, anthropic" llm-gen --provider claude task
}

@test "OPENAI_MODEL is for OPENAI_ addresses, and another provider has a variable of its own" {
	export OPENAI_MODEL=theirs
	model_of() { "$@" --dry-run --jq .model task 2>/dev/null; }
	[[ $(GROQ_API_KEY=k model_of llm-gen) == openai/gpt-oss-120b ]]
	[[ $(model_of llm-gen --provider anthropic) == claude-* ]]
	[[ $(model_of llm-gen --provider lightning) == anthropic/* ]]
	[[ $(ANTHROPIC_MODEL=mine model_of llm-gen --provider anthropic) == mine ]]
	[[ $(model_of llm-gen --provider anthropic --small) == claude-haiku-* ]]
	[[ $(LIGHTNING_API_KEY=k model_of llm-gen) == theirs ]]
	[[ $(model_of llm-gen --base-url https://api.groq.com/openai/v1) == theirs ]]
}

@test "a named provider never gets another's key, and the error says why" {
	provider anthropic "$CODE"
	unset ANTHROPIC_API_KEY
	for key in OPENAI_API_KEY GROQ_API_KEY LIGHTNING_API_KEY; do
		fails missing_key "set ANTHROPIC_API_KEY ($key was not sent, since it goes only to" \
			env "$key=secret" llm-gen --provider anthropic task
	done
	requests 'length == 0'
}

@test "a vendor's key does not follow --base-url or OPENAI_BASE_URL" {
	model "$(refusal 401 'Who are you?')"
	unset OPENAI_API_KEY
	export GROQ_API_KEY=secret
	fails missing_key "GROQ_API_KEY was not sent" llm-gen task
	fails missing_key "put this address in GROQ_BASE_URL" llm-gen --provider groq --base-url "$OPENAI_BASE_URL" task
	GROQ_BASE_URL=${OPENAI_BASE_URL%?/v1} OPENAI_API_KEY=other SBX_PROVIDER=groq \
		fails missing_key "GROQ_API_KEY was not sent" llm-gen --base-url "$OPENAI_BASE_URL" task
	requests 'map(.headers.Authorization) == [null, null, null]'
	fails auth_failed "check --api-key" llm-gen --provider groq --base-url "$OPENAI_BASE_URL" --api-key given task
	requests '.[3].headers.Authorization == "Bearer given"'
}

@test "a vendor's own address gets its key, in OpenAI's protocol if an OpenAI key comes with it" {
	provider anthropic "$CODE"
	llm-gen --base-url "$ANTHROPIC_BASE_URL/v1" task
	llm-gen --api-key "$ANTHROPIC_API_KEY" task
	OPENAI_BASE_URL=$ANTHROPIC_BASE_URL/v1 OPENAI_API_KEY=compatible llm-gen task
	requests 'map([.path, .headers.Authorization]) == [["/v1/messages", "Bearer key-of-anthropic"],
		["/v1/messages", "Bearer key-of-anthropic"], ["/v1/chat/completions", "Bearer compatible"]]'
}

@test "advice names the variables of the provider in use" {
	provider groq "$(refusal 401 'Invalid API Key')" "$(http 307 '')"
	fails auth_failed "check GROQ_API_KEY" llm-gen task
	fails model_error "final address in GROQ_BASE_URL" llm-gen task
	kill "$pid" && wait "$pid" || true
	fails model_unreachable "check GROQ_BASE_URL" llm-gen --retries 0 task
}

@test "an address variable may hold the server, the base URL or a request's URL" {
	for tail in '' / /v1 /v1/ /v1/messages; do
		goes_to https://gate.invalid/v1/me/v1/messages env "ANTHROPIC_BASE_URL=https://gate.invalid/v1/me$tail" llm-gen --provider anthropic
	done
	fails usage "ANTHROPIC_BASE_URL is malformed" env ANTHROPIC_BASE_URL=gate.invalid llm-gen --provider anthropic task
}

@test "Azure needs its endpoint and a deployment, and takes both kinds of address" {
	fails usage "set AZURE_OPENAI_ENDPOINT" llm-gen --provider azure task
	provider azure "$CODE"
	fails usage "--model or AZURE_OPENAI_DEPLOYMENT" llm-gen --provider azure task
	llm-gen --provider azure -m mine task
	AZURE_OPENAI_ENDPOINT+='/openai/deployments/old/chat/completions?api-version=1' llm-gen --provider azure task
	requests '(.[0] | .path == "/openai/v1/chat/completions" and .body.model == "mine" and .headers.Authorization == "Bearer key-of-azure")
		and (.[1] | .path == "/openai/deployments/old/chat/completions?api-version=1" and .headers["api-key"] == "key-of-azure")'
}

@test "local providers have their usual ports, and ask for text" {
	for row in ollama:11434 vllm:8000 llama.cpp:8080; do
		goes_to "http://localhost:${row#*:}/v1/chat/completions" llm-gen --provider "${row%:*}"
		holds '.response_format == null and .tools == null'
	done
}

@test "OLLAMA_HOST is read as Ollama's clients read it" {
	while read -r host base; do
		goes_to "$base/v1/chat/completions" env "OLLAMA_HOST=$host" llm-gen --provider ollama
	done <<-'END'
		0.0.0.0 http://0.0.0.0:11434
		:5678 http://127.0.0.1:5678
		box.invalid:5678/ http://box.invalid:5678
		box.invalid/path/ http://box.invalid:11434/path
		"box.invalid" http://box.invalid:11434
		http://box.invalid http://box.invalid
		https://box.invalid:5678/v1 https://box.invalid:5678
		[::1] http://[::1]:11434
		::1 http://[::1]:11434
		[::1]:5678 http://[::1]:5678
	END
}

@test "a local provider needs no key, model or proxy, and takes the first chat model on its own machine" {
	provider ollama 'MODELS nomic-embed-text:latest big:cloud coder:7b other:1b' "$CODE"
	unset OLLAMA_API_KEY
	local host=127.0.0.1:$port
	serve model.py proxied "$CODE"
	http_proxy=http://127.0.0.1:$port OPENAI_API_KEY=secret OPENAI_MODEL=theirs OLLAMA_HOST=$host \
		expect 0 llm-gen --provider ollama <<<'{"task": "a"} {"task": "b"}'
	[[ $stderr == "llm-gen: using coder:7b; choose another model with --model or OLLAMA_MODEL" ]]
	requests 'map([.body.model, .headers.Authorization]) == [["coder:7b", null], ["coder:7b", null]]'
	provider ollama MODELS "$CODE"
	fails model_error "ollama pull" llm-gen --provider ollama task
}

@test "an unknown model's error names --model and the likeliest models that the server offers" {
	provider groq "MODELS $(echo filler-{1..20}) coder-2" "$(refusal 404 'No such thing.' model_not_found)" \
		"$(refusal 400 'Invalid model: coder-1')" "$(refusal 404 "model 'coder-1' not found")" "$(refusal 400 'Model Not Exist')"
	for _ in 1 2 3 4; do
		fails model_error "--model or GROQ_MODEL; the server offers coder-2, filler-1," llm-gen -m coder-1 task
		[[ $stderr == *"and 9 more" ]]
	done
	jq -en 'input | .path == "/openai/v1/models" and .headers.Authorization == "Bearer key-of-groq"' "$scratch/requests.get"
}

@test "--effort is sent if given, and an option that the server refuses is named, not dropped" {
	model "$CODE" "$(refusal 400 'Unknown parameter: reasoning_effort')" "$(refusal 400 "'temperature' does not support 0.2")"
	llm-gen --effort HIGH task
	fails model_error "change --effort" llm-gen --effort low task
	fails model_error "change --temperature" llm-gen --temperature 0.2 task
	fails usage "--effort needs none, minimal" llm-gen --effort lots task
	requests 'map(.body.reasoning_effort) == ["high", "low", null]'
}

@test "a row of the user's own can be named, and can speak either protocol" {
	serve model.py "$scratch/requests" "$CODE"
	mkdir "$SBX_CONFIG_DIR"
	jq -n --arg base_url "http://127.0.0.1:$port/v1" '{mine: {$base_url, keys: ["MY_KEY"], model: "m", protocol: "anthropic"},
		odd: {$base_url, protocol: "smoke"}}' >"$SBX_CONFIG_DIR/providers.json"
	echo MY_KEY=from-the-file >settings
	llm-gen --dotenv settings task
	requests '.[0] | .path == "/v1/messages" and .headers.Authorization == "Bearer from-the-file"'
	fails missing_key "set MY_KEY" llm-gen --provider mine task
	fails invalid_config "openai or anthropic" llm-gen --provider odd task
}
