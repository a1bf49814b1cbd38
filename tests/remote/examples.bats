# The examples of share/, with scripted replies.  On Lightning, the sandbox's key is also the model's.
load fake

# scripted REPLY...
scripted() {
	model "$@"
	if [[ $PROVIDER == lightning ]]; then
		cloud lightning --model "$OPENAI_BASE_URL"
		unset OPENAI_BASE_URL OPENAI_API_KEY OPENAI_MODEL
	else
		cloud "$PROVIDER"
	fi
}

@test "the self-healing example writes a suite and repairs its factorial" {
	/usr/bin/python3 -c 'import pytest' || lacking pytest
	scripted "$(fenced $'from factorial import factorial\ndef test_five(): assert factorial(5) == 120')" \
		"$(fenced 'def factorial(n): return 1')" "$(fenced 'from math import factorial')"
	expect 0 "$TESTS/../share/examples/self-healing.sh"
	[[ $output == *"1 passed"* && $stderr == *"solved after 2 attempts"* ]]
	[[ $(fake stats | jq .created) == 4 ]] # One looks for pytest, one runs every program, and each attempt has one for its tests.
	eventually live 0
}

@test "the documentation example runs on its setup, with only its hosts allowed" {
	mkdir docs && echo 'Run a pre-trained model with pipeline().' >docs/start.md
	scripted "$(fenced $'import os\nprint(open("installed").read(), os.environ["HF_HUB_DISABLE_XET"])')" "$FINISH"
	DOCS=docs expect 0 "$TESTS/../share/examples/library-expert.sh" --setup 'printf yes >installed' --keep
	[[ $output == *"yes 1"* && $(prompt 1) == *"pipeline()"* ]]
	eventually live 1
	fake sandboxes | jq -e '.[0].request | tostring | contains("*.hf.co")'
}
