# What the tools do with a --dotenv file.  ../unit/dotenv.bats tests the file's syntax.
load ../helpers/common

@test "a value in the file overrides the environment's" {
	printf '\xef\xbb\xbf# note\r\nexport OPENAI_MODEL="a#b"\r\n' >settings
	OPENAI_MODEL=outer expect 0 llm-gen --dotenv settings --dry-run --jq .model task
	[[ $output == 'a#b' ]]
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

@test "the file may hold any provider's variables" {
	provider groq "$(fenced 'print(1)')"
	printf 'SBX_PROVIDER=groq\nGROQ_BASE_URL=%s\nGROQ_API_KEY=from-the-file\nGROQ_MODEL=m\n' "$GROQ_BASE_URL" >settings
	unset GROQ_BASE_URL
	OPENAI_API_KEY=other SBX_API_KEY=another expect 0 llm-gen --dotenv settings task
	requests '.[0] | .headers.Authorization == "Bearer from-the-file" and .body.model == "m"'
}

@test "the environment's key does not go to the file's address, and the message says why" {
	model "$(fenced 'print(1)')" "$(refusal 401 'Who are you?')"
	echo "OPENAI_BASE_URL=$OPENAI_BASE_URL" >settings
	unset OPENAI_BASE_URL
	expect 0 llm-gen --dotenv settings task
	[[ $stderr == *"OPENAI_API_KEY is not sent to the address in 'settings'"* ]]
	fails missing_key "OPENAI_API_KEY was not sent, since the key comes from the environment" llm-gen --dotenv settings task
	SBX_API_KEY=secret fails missing_key "SBX_API_KEY was not sent" sbx-each --dotenv settings --task t llm-gen
	fails auth_failed "check --api-key" llm-gen --dotenv settings --api-key given task
	requests 'map(.headers.Authorization) == [null, null, null, "Bearer given"]'
}

@test "nor does it in the loop, whose task then goes to no other vendor" {
	needs_sandbox
	provider groq ANY
	provider anthropic ANY
	echo "ANTHROPIC_BASE_URL=$ANTHROPIC_BASE_URL" >settings
	unset ANTHROPIC_BASE_URL
	fails missing_key "ANTHROPIC_API_KEY was not sent" sbx-loop --dotenv settings --json task
	requests 'length == 0'
}

@test "each address that a file can move leaves the environment's keys for it behind" {
	while read -r address keys; do
		echo "$address=https://elsewhere.invalid" >settings
		for key in $keys; do
			expect 0 env "$key=secret" sbx-each --dotenv settings sh -c "jq -n '{key: env.$key}'" <<<'{}'
			holds '.key == null'
		done
	done < <(
		jq -r '.[] | select(.origin) | [.origin, .keys[]] | join(" ")' "$BUILD/share/sbx/providers.json"
		printf '%s DAYTONA_API_KEY\n' DAYTONA_{API,V0_API,SERVER}_URL
		echo LIZARD_API_URL LIZARD_API_KEY
	)
}

@test "a key stays if the file moves nothing, but not beside another key of the file's" {
	key_with() {
		printf '%b' "$2" >settings
		sbx-each --dotenv settings --jq .key sh -c "jq -n '{key: env.$1}'" <<<'{}'
	}
	export ANTHROPIC_API_KEY=k DAYTONA_API_KEY=k LIGHTNING_API_KEY=k OPENAI_API_KEY=k OPENAI_BASE_URL=https://gate.invalid/me/v1
	[[ $(key_with ANTHROPIC_API_KEY 'ANTHROPIC_BASE_URL=https://api.anthropic.com/\nGROQ_BASE_URL=https://a.invalid') == k ]]
	[[ $(key_with DAYTONA_API_KEY DAYTONA_API_URL=https://app.daytona.io/api) == k ]]
	[[ $(key_with OPENAI_API_KEY "OPENAI_BASE_URL=$OPENAI_BASE_URL") == k ]]
	for url in https://gate.invalid/you/v1 https://gate.in https://gate.invalid.example ''; do
		[[ $(key_with OPENAI_API_KEY "OPENAI_BASE_URL=$url") == null ]]
	done
	[[ $(key_with LIGHTNING_API_KEY 'LIGHTNING_CLOUD_URL=https://a.invalid\nLIGHTNING_SANDBOX_API_KEY=theirs') == null ]]
}
