# shellcheck shell=bash
# What a task needs, as llm-gen --needs lists it: the language's programs, and perhaps a check.

needs_job=''

# Lists the programs that the task needs, in the background, while the sandbox is being created.
start_listing_needs() {
	llm-gen --needs --raw "${for_gen[@]}" ${opt[write-tests]+--write-tests} </dev/stdin >"$scratch/needs" 2>/dev/null &
	needs_job=$!
}

record_has_check() {
	[[ $'\n'$(<"$scratch/needs") == *$'\n'check ]]
}

# Writes the programs that the sandbox lacks to a file.
find_missing_programs() {
	local level program programs=()
	wait "$needs_job"
	while IFS=$'\t' read -r level program _; do
		[[ $level == @(installable|installer|check) ]] || programs+=("$program")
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
		[[ $program && $'\n'$(<"$scratch/missing")$'\n' == *$'\n'"$program"$'\n'* ]] || continue
		advice="the sandbox has no '$program'; install ${package:+the package }'${package:-$program}'"
		advice+=" on the machine or in the --image, or bring it in with --setup or --mount"
		[[ $level == usual ]] || fail_with unsupported "$advice" || return
		say "warning: if the check needs it, $advice"
	done 3<"$scratch/needs"
	pass_on
}
