# shellcheck shell=bash
# Combines steps.
#
# A step is a function that reads a record on stdin and prints a record.  It returns 0 to go on, 1 for
# a retry, or 125 if the record has an error.  Its stdin is always a file, so it can read the record
# more than once through /dev/stdin.
#
# Steps run in this shell, not in a pipeline, so that a signal's trap can end every tool.  Records pass
# between steps in files that are named by the depth of the call, so nested steps never share one.

# The step that changes nothing.
pass_on() {
	printf '%s\n' "$(</dev/stdin)" || return "$FAILED"
}

# record_is JQ-ARGUMENT...: tests the step's record.  Each run of jq 1.6 costs some 25 ms, so an
# attempt that goes well runs none.
record_is() {
	jq -en "${@:1:$#-1}" "input | ${*: -1}" </dev/stdin >/dev/null 2>&1
}

# chain STEP...: passes the record through the steps, and stops at the first that does not return 0.
chain() {
	local input=/dev/stdin output status
	while (($# > 1)); do
		# Each step has its own file, because ext4 writes a file to disk at once if it is overwritten.
		output=$scratch/${#FUNCNAME[@]}.$#
		"$1" <"$input" >"$output" || {
			status=$?
			pass_on <"$output" && return "$status"
			return
		}
		input=$output
		shift
	done
	"$1" <"$input"
}

# catch HANDLER STEP [ARG...]: if the step does not return 0, the handler gets its record and its status.
catch() {
	local output=$scratch/${#FUNCNAME[@]}.0
	if "${@:2}" >"$output"; then
		pass_on <"$output"
	else
		"$1" $? <"$output"
	fi
}

# repeat PHASE STEP...: runs the chain of steps again while it returns 1 and attempts are left.
repeat() {
	local attempt last=${opt[attempts]} input=/dev/stdin status=1
	local outputs=("$scratch/${#FUNCNAME[@]}".{0,1})
	first_attempt_of "$1" attempt
	for (( ; status == 1 && attempt <= last; attempt++)); do
		begin_attempt "$1" "$attempt"
		chain "${@:2}" <"$input" >"${outputs[attempt % 2]}"
		status=$? input=${outputs[attempt % 2]}
	done
	pass_on <"$input" && return "$status"
}

# retry_because FILTER [JQ-OPTION...]: replaces an error that is the model's fault with a verdict.
retry_because() {
	run_tool jq -c "${@:2}" ".verdict = {decision: \"retry\", explanation: ($1)} | del(.error)" || return "$FAILED"
	return 1
}

# fail_with CODE MESSAGE: sets the record's error, as a tool would.
fail_with() {
	say "$2"
	# shellcheck disable=SC2016 # The variables are jq's.
	run_tool jq -c --arg tool "$TOOL" --arg code "$1" --arg message "$2" \
		'.error = {$tool, $code, $message, retryable: false}' </dev/stdin
	return "$FAILED"
}
