# shellcheck shell=bash
# The steps that workflows are made of.  flow.sh says what a step is.

# Finds a wrong path or a missing compiler before the model is asked.
open_sandbox() {
	start_listing_needs
	chain create_sandbox ${opt[install]+note_packages} ${opt[put]+put_files} require_toolchain
}

pick_docs() {
	run_tool doc-pick "${for_pick[@]}" "${opt[pages]}"
}

# A reply without a usable program or edit uses up an attempt, but does not fail the task.
blame_reply() {
	if record_is '.error.code | IN("no_code", "reply_cut_off", "edit_failed")'; then
		retry_because .error.message
	else
		pass_on
		return "$FAILED"
	fi
}

# ask_model [OPTION...]
ask_model() {
	catch blame_reply ask_for_program \
		llm-gen "${for_gen[@]}" "${for_briefing[@]}" "${for_put[@]}" "${for_model[@]}" "$@"
}

# generate [OPTION...]
generate() {
	if given install; then with_packages ask_model "$@"; else ask_model "$@"; fi
}

put_files() {
	await_fingerprint
	run_tool sbx-put "${for_put[@]}" "${withheld[@]/#/--hidden=}" -- "${puts[@]}"
}

stage() {
	chain restore_workspace put_files
}

# prefer_import_error FILE: reports the failed import check in place of the run, because its output is
# shorter.  It does so only if the run failed with the same message, so a working program is never refused.
prefer_import_error() {
	# shellcheck disable=SC2016 # The variables are jq's.
	run_tool jq -c --slurpfile early "$1" '
		($early[0].result.stderr // "" | split("\n") | map(select(. != "")) | last) as $complaint
		| if $complaint and (.result.stderr // "" | contains($complaint)) then $early[0] else . end' ||
		return "$FAILED"
}

# Returns 0 even if the run fails.  The judge then explains the failure, or passes on a tool's error.
run_program() {
	local imported=true
	announce "checking the imports"
	run_tool sbx-exec "${for_exec[@]}" --imports >"$scratch/imports" || imported=false
	announce running
	if run_tool sbx-exec "${for_exec[@]}" "${for_require[@]}" <"$scratch/imports" >"$scratch/run"; then
		list_outputs <"$scratch/run"
	elif $imported; then
		pass_on <"$scratch/run"
	else
		prefer_import_error "$scratch/imports" <"$scratch/run"
	fi
}

# run_sbx_check [OPTION...]: the flags of sbx-create are for the further sandboxes that a suite or
# hidden tests need.
run_sbx_check() {
	run_tool sbx-check --reuse "${for_check[@]}" "${for_create[@]}" "${for_exec[@]}" "${for_put[@]}" \
		"${puts[@]/#/--put=}" "$@"
}

# run_check [OPTION...]: works like run_program, for a task that has a check.
run_check() {
	announce checking
	if run_sbx_check "${for_require[@]}" "$@" >"$scratch/run"; then
		list_outputs <"$scratch/run"
	else
		pass_on <"$scratch/run"
	fi
}

has_check() {
	given_check || record_has_check
}

check() {
	if has_check; then chain restore_workspace run_check; else chain stage run_program; fi
}

# A model that judges the run is told which files it left.
list_outputs() {
	if given get; then run_tool sbx-ls -- "${gets[@]}" || return "$FAILED"; else pass_on; fi
}

# judge_with OPTION...
judge_with() {
	local verbose=(--verbose)
	! given quiet || verbose=()
	ask_for_verdict llm-judge "${verbose[@]}" "$@"
}

# llm-judge does not trust a check that a repository passed before its patch.
judge() {
	announce judging
	case ${opt[judging]-},${opt[check]+checked}${opt[repo]+,repo} in
	--judge,*) judge_with "${for_model[@]}" ;;
	, | ,*,repo) judge_with --trust-check "${for_model[@]}" ;;
	*) judge_with --no-model ;;
	esac
}

fetch_outputs() {
	run_tool sbx-get --to "${opt[to]}${opt[jobs]:+/$SBX_EACH_NUMBER}" -- "${gets[@]}"
}
