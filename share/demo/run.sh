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

# A small model's likeliest program is far more often right than one drawn at the usual temperature.
has_provider || exec llm-local -- bash "$0" --temperature 0.2 "$@"
[[ ! ${TASK-} ]] || exec sbx-loop --question "$TASK" "$@"

# A small model is a poor judge, so a program decides.  It also clings to its first mistake, so it does
# better to start again than to go on repairing.
for round in {1..5}; do
	((round == 1)) || echo "demo: starting again" >&2
	sbx-loop --attempts 2 --language python --file main.py --put "$here/check.py" \
		--check 'python3 main.py >output && python3 check.py <output' "$@" 'print the first ten Fibonacci numbers'
	status=$?
	((status == 1)) || break
done
exit "$status"
