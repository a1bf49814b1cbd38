# shellcheck shell=bash
# What the sandbox must hold: the language's programs before an attempt, and the --get files after it.

needs_job=''

# Lists the programs that the task needs, in the background, while the sandbox is being created.
start_listing_needs() {
	llm-gen --needs --raw "${for_gen[@]}" ${opt[write-tests]+--write-tests} </dev/stdin >"$scratch/needs" 2>/dev/null &
	needs_job=$!
}

# Writes the programs that the sandbox lacks to a file.
find_missing_programs() {
	local level program programs=()
	wait "$needs_job"
	while IFS=$'\t' read -r level program _; do
		[[ $level == installable ]] || programs+=("$program")
	done <"$scratch/needs"
	((${#programs[@]})) || return
	# The probe gets the record, because its exec.env may set the PATH.
	# shellcheck disable=SC2016 # The guest's shell expands these.
	interruptibly sbx-exec --raw --stdin /dev/null --timeout 1m -- /bin/sh -c \
		'for p; do command -v "$p" >/dev/null || echo "$p"; done' sh "${programs[@]}" \
		</dev/stdin >"$scratch/missing"
}

# If the probe itself fails, a later step meets the same fault and reports it.
require_toolchain() {
	local level program package advice
	find_missing_programs 2>/dev/null || { pass_on; return; }
	while IFS=$'\t' read -r -u 3 level program package; do
		[[ $'\n'$(<"$scratch/missing")$'\n' == *$'\n'"$program"$'\n'* ]] || continue
		advice="the sandbox has no '$program'; install ${package:+the package }'${package:-$program}'"
		advice+=" on the machine or in the --image, or bring it in with --setup or --mount"
		[[ $level == usual ]] || fail_with unsupported "$advice" || return
		say "warning: if the check needs it, $advice"
	done 3<"$scratch/needs"
	pass_on
}

# list_output PATH: prints a listing that any write beneath the path changes, or nothing if it is missing.
list_output() {
	in_sandbox sbx-exec --raw -- /bin/ls -lRAHci --full-time -- "$1" 2>/dev/null
}

# Lists the --get paths before the run, so that a file from --put or --setup does not count as output.
note_outputs() {
	local n
	for n in "${!gets[@]}"; do
		list_output "${gets[n]}" >"$scratch/output.$n"
	done
}

# output_is_unchanged INDEX
output_is_unchanged() {
	[[ -s $scratch/output.$1 ]] || return
	list_output "${gets[$1]}" >"$scratch/output.now"
	[[ $(cksum <"$scratch/output.$1") == "$(cksum <"$scratch/output.now")" ]]
}

# is_generated PATH: whether the path is, or holds, a file that the model wrote.
is_generated() {
	# shellcheck disable=SC2016 # The variables are jq's.
	record_is --arg path "$1" '
		def parts: split("/") | map(select(. != "" and . != "."));
		def whole($workdir): if startswith("/") then parts else $workdir + "/" + . | parts end;
		.sandbox.workdir as $workdir | ($path | whole($workdir)) as $directory
		| [.solution.file, (.sbx_tests | select(.generated).file) | strings | whole($workdir)]
		| any(.[:$directory | length] == $directory)'
}

blame_missing_output() {
	if record_is '.error.code | IN("file_not_found", "invalid_path", "permission_denied")'; then
		retry_because '"the program did not write what it must: " + .error.message'
	else
		pass_on
		return "$FAILED"
	fi
}

outputs_exist() {
	catch blame_missing_output run_tool sbx-ls -- "${gets[@]}"
}

outputs_are_new() {
	local n
	for n in "${!gets[@]}"; do
		if output_is_unchanged "$n" && ! is_generated "${gets[n]}"; then
			# shellcheck disable=SC2016 # The variable is jq's.
			retry_because '"the program did not write what it must: \($path) is as it was before the run"' \
				--arg path "${gets[n]}"
			return
		fi
	done
	pass_on
}

require_outputs() {
	if given get; then chain outputs_exist outputs_are_new; else pass_on; fi
}
