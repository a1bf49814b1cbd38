#!/bin/bash
# sbx-loop: have a model write a program, run it in a sandbox, and repair it until it works.
# This script parses the command line and prepares the batch.  sbx-each then runs task.sh for each task.
set -u

TOOL=sbx-loop VERSION=@VERSION@
self=$(readlink -f "$0")
PATH=${self%/*}:$PATH LOOP=${self%/*}/../share/sbx/shell/loop
# shellcheck source-path=share/shell/loop
{
	. "$LOOP/../common.sh"
	. "$LOOP/../arguments.sh"
	. "$LOOP/config.sh"
	. "$LOOP/options.sh"
	. "$LOOP/validate.sh"
	. "$LOOP/prepare.sh"
	. "$LOOP/repo-key.sh"
	. "$LOOP/resume-key.sh"
	. "$LOOP/hosts.sh"
	. "$LOOP/setup-files.sh"
}

parse_options "$@"
validate_options
! given dry-run || show_requests
[[ ! ${opt[log]-} ]] || open_log

command=()
if given hosts; then command_for_hosts command; else command_for_here command; fi
if ((${#tasks[@]})); then
	for_each+=(--task "${tasks[0]}")
	if prints_patch; then
		for_each+=(--patch)
	elif ! given json && ! given jq; then
		for_each+=(--jq "$(<"$LOOP/answer.jq")")
	fi
fi
exec sbx-each --name $TOOL --halt "${for_each[@]}" "${for_batch[@]}" -- "${command[@]}"
