# shellcheck shell=bash
# What sbx-loop and llm-local share: messages and cleanup.  The caller sets TOOL.

FAILED=125
RECORD_ERRORS=true # Whether a failure also prints an error record.

say() {
	printf '%s: %s\n' "$TOOL" "${*//[[:cntrl:]]/ }" >&2
}

# die CODE MESSAGE
die() {
	say "$2"
	if $RECORD_ERRORS; then
		jq -cn --arg tool "$TOOL" --arg code "$1" --arg message "$2" \
			'{error: {$tool, $code, $message, retryable: false}}'
	fi
	exit "$FAILED"
}

cache_directory() {
	echo "${SBX_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME-}/.cache}/sbx}/$1"
}

# Bash runs a trap only between commands, so a long command runs in the background while we wait.
interruptibly() {
	"$@" <&0 &
	wait $!
}

# Ends every background job of this script.
stop_jobs() {
	local job
	for job in $(jobs -p); do
		kill "$job" && wait "$job"
	done 2>/dev/null
}

# on_exit FUNCTION: runs the function once, on every way out that a script can see.
# Ctrl-C can deliver two signals.  The first runs the function and exits, and the second is ignored.
# shellcheck disable=SC2064 # The names are meant to be expanded now.
on_exit() {
	local pair
	trap "leave $1" EXIT
	for pair in HUP:129 INT:130 PIPE:141 TERM:143; do
		trap "leave $1 ${pair#*:}" "${pair%:*}"
	done
}

leaving=0
# leave FUNCTION [STATUS]
leave() {
	((BASHPID == $$)) || exit "${2:-1}" # A job that has just been forked still has our traps.
	((leaving++ == 0)) || return 0
	trap '' HUP INT TERM PIPE
	"$1"
	(($# == 1)) || exit "$2"
}
