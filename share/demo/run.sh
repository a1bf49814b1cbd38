#!/bin/bash
# `make demo`: solves $TASK, or else a task of our own, with the user's model, or else with a local one.
# The arguments are more options for sbx-loop.
set -u
here=$(dirname "$0")

has_provider() {
	local own=${SBX_CONFIG_DIR:-${XDG_CONFIG_HOME:-${HOME-}/.config}/sbx}/providers.json
	[[ -e $own ]] || own=/dev/null
	jq -es '[.[][].keys[]?, "SBX_API_KEY", "SBX_PROVIDER", "OPENAI_BASE_URL"] | any(env[.] // "" | test("\\S"))' \
		"$here/../providers.json" "$own" >/dev/null
}

if [[ ${TASK-} ]]; then
	loop=(sbx-loop --question "$TASK")
else
	# A small model is a poor judge, so a program decides.
	loop=(sbx-loop --attempts 8 --language python --file main.py --put "$here/check.py"
		--check 'python3 main.py >output && python3 check.py <output' 'print the first ten Fibonacci numbers')
fi
has_provider || loop=(llm-local -- "${loop[@]}")
exec "${loop[@]}" "$@"
