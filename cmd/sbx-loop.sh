#!/bin/bash
# sbx-loop: have a model write a program, run it in a sandbox, and repair it until it works.
# This script parses the command line and prepares the batch.  sbx-each then runs task.sh for each task.
set -u

TOOL=sbx-loop VERSION=@VERSION@
self=$0
[[ $self == /* && ! -L $self ]] || self=$(readlink -f "$self")
PATH=${self%/*}:$PATH LOOP=${self%/*}/../share/sbx/shell/loop
# shellcheck source-path=share/shell/loop
{
	. "$LOOP/../common.sh"
	. "$LOOP/../arguments.sh"
	. "$LOOP/config.sh"
	. "$LOOP/options.sh"
	. "$LOOP/validate.sh"
	. "$LOOP/prepare.sh"
	. "$LOOP/setup-files.sh"
}

parse_options "$@"
# shellcheck source-path=share/shell/loop
{
	! given hosts || . "$LOOP/hosts.sh"
	! given hosts || . "$LOOP/hosts-files.sh"
	! { given log || given hosts; } || . "$LOOP/repo-key.sh"
	! given log || . "$LOOP/resume-key.sh"
}
validate_options
! given dry-run || show_requests
! given hosts || prepare_hosts
[[ ! ${opt[log]-} ]] || open_log

command=()
if given hosts; then command_for_hosts command; else command_for_here command; fi
if ((${#tasks[@]})); then
	for_each+=(--task "${tasks[0]}")
	if prints_patch; then
		for_each+=(--patch)
	elif ! given json && ! given jq; then
		for_each+=(--answer)
	fi
fi
exec sbx-each --name $TOOL --halt "${for_each[@]}" "${for_batch[@]}" -- "${command[@]}"
