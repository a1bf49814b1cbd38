# shellcheck shell=bash
# usage: task.sh CONFIGURATION...
# Solves the one record on stdin, and prints it.  It uses only what the tools' manuals promise.
set -u

TOOL=sbx-loop LOOP=${BASH_SOURCE[0]%/*}
# shellcheck source-path=share/shell/loop
{
	. "$LOOP/../common.sh"
	. "$LOOP/config.sh"
	. "$LOOP/flow.sh"
	. "$LOOP/journal.sh"
	. "$LOOP/sandbox.sh"
	. "$LOOP/requirements.sh"
	. "$LOOP/steps.sh"
	. "$LOOP/workflows/program.sh"
}

import_config "$@"

# Every task would pay for parsing these, so only their options load them.
# shellcheck source-path=share/shell/loop
{
	if given repo; then
		. "$LOOP/repo-key.sh"
		. "$LOOP/dependencies.sh"
		. "$LOOP/stage.sh"
		. "$LOOP/workflows/repair.sh"
	fi
	! given install || . "$LOOP/packages.sh"
	! given write-tests || . "$LOOP/workflows/tests-first.sh"
	((opt[samples] == 1)) || . "$LOOP/samples.sh"
}

scratch='' watchdog=''

clean_up() {
	stop_jobs
	clean_up_sandbox
	rm -rf "$scratch"
	[[ ! $watchdog ]] || echo 2>/dev/null 1>&"$watchdog"
}

# No trap runs after kill -9 of our process group.  So a process outside the group waits for a line
# from clean_up, and cleans up in its place if the pipe closes without one.
start_watchdog() {
	local names
	possible_boxes >"$scratch/boxes"
	mapfile -t names <"$scratch/boxes"
	# shellcheck disable=SC2016 # That shell expands these.
	exec {watchdog}> >(exec setsid /bin/sh -c 'read -r _ || { rm -rf "$0"; for box; do sbx-delete -s "$box"; done; }' \
		"$scratch" "${names[@]}" >/dev/null 2>&1)
}

# drop_old_verdict STATUS: a record that arrived solved must not look solved after a failure.
drop_old_verdict() {
	if (($1 > 1)) && record_is '.verdict.decision == "finish"'; then run_tool jq -c 'del(.verdict)'; else pass_on; fi
	return "$1"
}

solve() {
	catch drop_old_verdict chain open_sandbox "workflow_${opt[workflow]}"
}

# require_record STATUS: a tool that was killed, or met a full disk, may have left no record.
# A status of 1 is then no retry, but bash's status for a file that it could not open.
require_record() {
	[[ $1 == 0 || ($1 == 1 && $(<"$scratch/record") == *'"verdict":{'*) ]] && return
	record_is .error <"$scratch/record" || die io_error \
		"a stage left no record in '$scratch'${opt[log]:+ or in --log}; if that disk is full, set TMPDIR"
}

main() {
	local status
	name_sandbox
	on_exit clean_up
	scratch=$(mktemp -d -t sbx-loop.XXXXXXXX) || die io_error "cannot make a temporary directory; set TMPDIR"
	start_watchdog
	[[ ! ${opt[log]-} ]] || open_journal

	if given sample; then
		solve
	elif ((opt[samples] > 1)); then
		chain solve_in_samples ${opt[get]+fetch_outputs} ${opt[apply]+apply_patch}
	else
		chain solve ${opt[get]+fetch_outputs} ${opt[apply]+apply_patch}
	fi >"$scratch/record"
	status=$?
	require_record "$status"
	! given sample || ((status > 1)) || box[may_exist]=false # Its task takes the sandbox over.
	delete_sandbox <"$scratch/record" || exit "$FAILED"
	exit $((status > 1 ? FAILED : status))
}

main
