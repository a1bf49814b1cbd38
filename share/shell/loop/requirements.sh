# shellcheck shell=bash disable=SC2154 # the variables are those of solve.sh
# What must be in the sandbox: the language's programs before an attempt, and the --get files after it.

# Whatever else goes wrong here will show, with its own message, in a later stage.
require_toolchain() {
	local level program package lines programs=() missing advice what=()
	! $write_tests || what=(--write-tests)
	lines=$(llm-gen --needs --raw "${for_gen[@]}" "${what[@]}" <"$record" 2>/dev/null)
	while IFS=$'\t' read -r level program package; do
		[[ ! $program ]] || programs+=("$program")
	done <<<"$lines"
	((${#programs[@]})) || return 0
	# The record's exec.env may set the PATH.
	# shellcheck disable=SC2016 # for the guest's shell
	interruptibly sbx-exec --raw --stdin /dev/null --timeout 1m -- /bin/sh -c \
		'for p; do command -v "$p" >/dev/null || echo "$p"; done' sh "${programs[@]}" \
		<"$record" >"$scratch/missing" 2>/dev/null || return 0
	missing=$(<"$scratch/missing")
	while IFS=$'\t' read -r level program package; do
		[[ $'\n'$missing$'\n' == *$'\n'"$program"$'\n'* ]] || continue
		advice="the sandbox has no '$program'; install ${package:+the package }'${package:-$program}'"
		advice+=" on the machine or in the --image, or bring it in with --setup or --mount"
		[[ $level == usual ]] || fail_with unsupported "$advice" || return
		say "warning: if the check needs it, $advice"
	done <<<"$lines"
}

# output_state PATH: prints a digest that any write beneath the path changes, or fails if it is missing.
output_state() {
	aside sbx-exec --raw -- /bin/ls -lRAHci --full-time -- "$1" >"$scratch/listing" 2>/dev/null
	[[ -s $scratch/listing ]] && cksum <"$scratch/listing"
}

# A file that was put, or that the set-up made, is not yet the program's work.
note_outputs() {
	local n
	outputs_before=()
	for n in "${!gets[@]}"; do
		output_state "${gets[n]}" >"$scratch/state" && outputs_before[n]=$(<"$scratch/state")
	done
}

# is_generated PATH: whether the path is, or holds, a file that the model wrote.
is_generated() {
	# shellcheck disable=SC2016 # jq's variables
	jq -e --arg path "$1" '
		def parts: split("/") | map(select(. != "" and . != "."));
		def whole($workdir): if startswith("/") then parts else $workdir + "/" + . | parts end;
		.sandbox.workdir as $workdir | ($path | whole($workdir)) as $folder
		| [.solution.file, (.sbx_tests | select(.generated).file) | strings | whole($workdir)]
		| any(.[:$folder | length] == $folder)' "$record" >/dev/null 2>&1
}

require_outputs() {
	local n
	((${#gets[@]})) || return 0
	if ! stage sbx-ls -- "${gets[@]}"; then
		error_is file_not_found invalid_path permission_denied || return "$FAILED"
		retry_because '"the program did not write what it must: " + .error.message'
		return
	fi
	for n in "${!outputs_before[@]}"; do
		output_state "${gets[n]}" >"$scratch/state"
		if [[ $(<"$scratch/state") == "${outputs_before[n]}" ]] && ! is_generated "${gets[n]}"; then
			# shellcheck disable=SC2016 # jq's variable
			retry_because '"the program did not write what it must: \($path) is as it was before the run"' \
				--arg path "${gets[n]}"
			return
		fi
	done
}
