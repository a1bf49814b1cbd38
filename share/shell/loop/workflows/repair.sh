# shellcheck shell=bash
# --repo: the model edits a repository until its check passes.
#
#     check_first -> pick_files -> ask_for_edits -> check_patch -> judge_patch -> finish
#                                    |  ^     ^--------------------------------'  retry
#                                    explore

# The model's commands run in a sandbox of their own, so nothing that they do can reach a check.
declare -A explorer=([exists]=false [stale]=false)

has_check() {
	given_check || record_has_check
}

check_first() {
	has_check || { pass_on; return; }
	tell "running the check before any change"
	box[used]=true
	run_sbx_check --baseline >"$scratch/first" || { pass_on <"$scratch/first"; return "$FAILED"; }
	[[ $(<"$scratch/first") != *'"check":{"passed":true'* ]] ||
		say "the check passes already, so $([[ ${opt[judging]-} == --no-judge ]] && echo nothing || echo a model) will judge the patch"
	pass_on <"$scratch/first"
}

# Like check_first, for a record with edits.  What passed before them is still the measure, and the
# model is told how the check ends with them.
# shellcheck disable=SC2016 # The variables are jq's.
check_with_and_without_edits() {
	pass_on >"$scratch/edited" || return
	run_tool jq -c '.sbx_edit.originals as $old | del(.sbx_edit, .solution)
		| .files |= map(select(.path | IN($old[].path) | not)) + ($old | map(select(.text // .base64)))' \
		<"$scratch/edited" >"$scratch/unedited" || return "$FAILED"
	chain check_first take_edits_back check_patch <"$scratch/unedited"
}

take_edits_back() {
	# shellcheck disable=SC2016 # The variable is jq's.
	run_tool jq -c --slurpfile edited "$scratch/edited" '. + ($edited[0] | {files, sbx_edit, solution})' ||
		return "$FAILED"
}

check_fed_back() {
	if record_is .sbx_edit.originals; then check_with_and_without_edits; else check_first; fi
}

pick_files() {
	run_tool sbx-pick "${for_repo_pick[@]}" "${for_put[@]}" "${withheld[@]/#/--exclude=}" -- "${opt[repo]}" || return "$FAILED"
}

in_explorer() {
	run_tool "$1" -i -s "${box[name]}-explore" "${@:2}"
}

put_in_explorer() {
	in_explorer sbx-put "${for_put[@]}" "${withheld[@]/#/--hidden=}" --repo "${opt[repo]}" -- "${puts[@]}"
}

# The record's handle stays that of the check's sandbox.
open_explorer() {
	if ! ${explorer[exists]}; then
		explorer+=([exists]=true [stale]=true)
		other_boxes+=("${box[name]}-explore")
		in_explorer sbx-create "${for_create[@]}" </dev/stdin >"$scratch/explorer" || {
			pass_on <"$scratch/explorer"
			return "$FAILED"
		}
	elif ! given ttl; then
		interruptibly sbx-extend -s "${box[name]}-explore" --ttl 30m >/dev/null
	fi
	if ${explorer[stale]}; then
		explorer[stale]=false
		put_in_explorer </dev/stdin
	else
		pass_on </dev/stdin
	fi
}

# The next command then gets a new sandbox.
close_explorer() {
	! ${explorer[exists]} || interruptibly sbx-delete -s "${box[name]}-explore" >/dev/null
	explorer[exists]=false
}

run_models_command() {
	announce "running the model's command"
	in_explorer sbx-exec "${for_exec[@]}" --explore --no-fail
}

# The pattern spares most replies a run of jq.
wants_command() {
	[[ $(<"$1") == *'"command":["bash","-c",'* ]] && record_is .sbx_edit.command <"$1"
}

ask_for_edits() {
	generate "${for_edit[@]}" >"$scratch/reply"
	local status=$?
	while ((status == 0)) && wants_command "$scratch/reply"; do
		chain open_explorer run_models_command renew_sandbox <"$scratch/reply" >"$scratch/explored"
		generate "${for_edit[@]}" <"$scratch/explored" >"$scratch/reply"
		status=$?
	done
	explorer[stale]=true
	pass_on <"$scratch/reply" && return "$status"
}

check_patch() {
	if has_check; then chain restore_workspace run_check; else pass_on; fi
}

# llm-judge does not trust a check that passed before the patch.
judge_patch() {
	announce judging
	case ${opt[judging]-} in
	--judge) judge_with "${for_model[@]}" ;;
	--no-judge) judge_with --no-model ;;
	*) judge_with --trust-check "${for_model[@]}" ;;
	esac
}

repair_until_it_passes() {
	repeat attempt renew_sandbox pick_docs ask_for_edits check_patch judge_patch
}

workflow_repair() {
	if resumes_in attempt; then
		repair_until_it_passes
	elif [[ $(</dev/stdin) == *'"sbx_'@(repo|edit)'":'* ]]; then
		# The record comes from an earlier run, so its copies of files are renewed before any check.
		chain pick_files check_fed_back pick_files repair_until_it_passes
	else
		chain check_first pick_files repair_until_it_passes
	fi
}

apply_patch() {
	given apply || { pass_on; return; }
	run_tool sbx-apply -- "${opt[repo]}" || return "$FAILED"
	tell "applied the patch to ${opt[repo]}"
}
