# --dotenv.
load helpers/common

model_from() {
	printf '%b' "$1" >settings
	llm-gen --dotenv settings --dry-run --jq .model task 2>/dev/null
}

@test "a value is read however people write it" {
	for text in 'OPENAI_MODEL=a#b' 'export OPENAI_MODEL="a#b"\r\n' "\xef\xbb\xbf# note\r\n\r\n  OPENAI_MODEL = 'a#b' # note" \
		'OPENAI_MODEL=x\nOPENAI_MODEL=a#b  # note\n#OPENAI_MODEL=y' 'OPENAI_MODEL=a#b\nCERT="one\nOPENAI_MODEL=inside\n"\nnonsense'; do
		[[ $(OPENAI_MODEL=outer model_from "$text") == 'a#b' ]]
	done
}

@test "a value that would be misread is refused by name, and not shown" {
	for text in 'OPENAI_API_KEY="hidden' 'OPENAI_API_KEY=${hidden}' 'OPENAI_API_KEY="a"hidden' 'OPENAI_API_KEY: hidden' 'OPENAI_API_KEY=“hidden”'; do
		echo "$text" >settings
		fails invalid_config OPENAI_API_KEY llm-gen --dotenv settings task
		[[ $output$stderr != *hidden* ]]
	done
}

@test "only documented variables are taken, nothing is run, and no file is read unasked" {
	printf 'OPENAI_MODEL=m\nPATH=/nowhere\nMINE=$(touch ran)\n' >.env
	expect 0 sbx-each --dotenv .env sh -c 'jq -n "{seen: [env.OPENAI_MODEL, env.MINE]}"' <<<'{}'
	holds '.seen == ["m", null]'
	[[ ! -e ran && $(llm-gen --dry-run --jq .model task) != m ]]
}

@test "the loop takes its model from the file, and the guest gets none of it" {
	needs_sandbox
	model "$(fenced env sh)"
	printf 'OPENAI_BASE_URL=%s\nOPENAI_API_KEY=from-the-file\n' "$OPENAI_BASE_URL" >settings
	unset OPENAI_BASE_URL
	expect 0 sbx-loop --dotenv settings --language shell --no-judge --log log task
	requests '.[0].headers.Authorization == "Bearer from-the-file"'
	refute grep -r from-the-file log "$scratch/stdout"
}
