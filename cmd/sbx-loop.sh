#!/bin/bash
# sbx-loop: have a model write a program, run it in a sandbox, and repair it until it works.
# This part checks the command line.  sbx-each then runs share/shell/loop/solve.sh once for each task.
set -u

TOOL=sbx-loop VERSION=@VERSION@
self=$(readlink -f "$0")
bin=${self%/*}
share=$bin/../share/sbx
PATH=$bin:$PATH
# shellcheck source=share/shell/common.sh
. "$share/shell/common.sh"
# shellcheck source=share/shell/loop/options.sh
. "$share/shell/loop/options.sh"
# shellcheck source=share/shell/loop/prepare.sh
. "$share/shell/loop/prepare.sh"
# shellcheck source=share/shell/loop/log.sh
. "$share/shell/loop/log.sh"
# shellcheck source=share/shell/loop/hosts.sh
. "$share/shell/loop/hosts.sh"

# accepts TOOL OPTION...: lets the tool find a mistake once, before any task is paid for.
accepts() {
	local complaint
	complaint=$("$@" 2>&1 >/dev/null) || die usage "${complaint#*: }"
}

check_options() {
	((${#tasks[@]} <= 1)) || die usage "the task must be one operand; put quotes around it"
	[[ $attempts =~ ^[1-9][0-9]{0,5}$ ]] ||
		die usage "--attempts needs a whole number above zero, not '$attempts'"
	[[ $to == . ]] || ((${#gets[@]})) || die usage "--to is where --get copies to; add --get PATH"
	[[ $log ]] || ! $needs_log || die usage "--resume takes up a log; add --log DIR"
	[[ ${check[0]:+true}$tested$write_tests != *true*true* ]] ||
		die usage "give only one of --check, --tests and --write-tests"
	((${#for_pick[@]} == 0)) || accepts doc-pick "${for_pick[@]}" --version
	((${#for_crawl[@]} == 0)) || accepts doc-crawl "${for_crawl[@]}" --version
	((${#for_create[@]} == 0)) || accepts sbx-create "${for_create[@]}" --version
	((${#for_exec[@]} == 0)) || accepts sbx-exec "${for_exec[@]}" --version
	[[ ! $jobs || $jobs =~ ^[1-9][0-9]{0,3}$ ]] || die usage "-j needs a whole number above zero, not '$jobs'"
	[[ ! $jobs || ${#tasks[@]} == 0 || " ${for_each[*]} " == *" -i "* ]] ||
		die usage "-j is for the records of stdin, which a TASK replaces; give a file with <FILE"
	if ((${#hosts[@]})); then
		check_hosts
	elif ((${#for_gen[@]} + ${#for_model[@]})); then
		accepts llm-gen "${for_gen[@]}" "${for_model[@]}" "${first[@]}" --dry-run 'any task'
	fi
}

show_requests() {
	local show=(llm-gen --dry-run "${for_each[@]}" "${dotenv[@]}" "${for_gen[@]}" "${for_model[@]}" "${first[@]}")
	# The paths are those of each of the --hosts.
	((${#hosts[@]})) || show+=("${briefing[@]}" "${for_put[@]}")
	((${#docs[@]})) || exec "${show[@]}" -- "${tasks[@]}"
	crawl_docs
	((${#tasks[@]} == 0)) || exec < <(printf %s "${tasks[0]}" | jq -cRs '{task: .}')
	doc-pick "${for_pick[@]}" "$SBX_LOOP_PAGES" | "${show[@]}" -i
	exit
}

# Sets command.
command_for_here() {
	((${#docs[@]} == 0)) || crawl_docs
	if $tested || $write_tests; then
		provide_pytest
	fi
	((${jobs:-1} == 1)) || per_task=(--quiet "${per_task[@]}")
	[[ ! $jobs ]] || per_task=(--jobs "$jobs" "${per_task[@]}")
	! $resuming || per_task=(--resume "${per_task[@]}")
	for_batch+=("${dotenv[@]}" --jobs "${jobs:-1}")
	if ((${jobs:-1} > 1)) && [[ $setup ]] && ! make_setup; then
		# shellcheck disable=SC2016 # jq's variable
		command=(jq -c --argjson failure "$failure" '.error = $failure.error')
		return
	fi
	$quiet || for_batch+=(--verbose)
	command=(bash "$share/shell/loop/solve.sh" "$log" "${per_task[@]}")
}

unset SBX_LOOP_PYTEST
parse_options "$@"
first=() # what the first request is for
! $write_tests || first=(--write-tests)
check_options
! $dry_run || show_requests
[[ ! $log ]] || start_log
if ((${#hosts[@]})); then
	command_for_hosts
	for_batch+=(--stream)
else
	command_for_here
fi
if ((${#tasks[@]})); then
	for_each+=(--task "${tasks[0]}")
	$json || for_each+=(--jq "$(<"$share/shell/loop/answer.jq")")
fi
exec sbx-each --name $TOOL --halt "${for_each[@]}" "${for_batch[@]}" -- "${command[@]}"
