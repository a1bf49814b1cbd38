# shellcheck shell=bash disable=SC2154,SC2034 # the variables are those of solve.sh
# --log, for one task: each run has a folder, and a run that resumes takes up the last paid answer.
#
# ID.paid gets a line before each question to the model: phase, attempt, and the file of the answer.

journal='' paid_phase='' paid_attempt=1 paid_program='' paid_verdict=''

open_journal() {
	local run
	for ((run = 1; ; run++)); do
		journal=$log/$SBX_EACH_ID-$run
		mkdir "$journal" 2>/dev/null && break
		[[ -e $journal ]] || die io_error "cannot write in --log '$log'"
	done
	tell "logging to $journal"
	[[ -e $log/$SBX_EACH_ID.paid ]] || return 0
	if $resuming; then
		find_paid
	else
		tell "starting afresh; --resume would take up the earlier run"
	fi
}

# An answer is whole if it can be read, and counts unless a tool failed.
find_paid() {
	local phase attempt file
	while read -r phase attempt file; do
		[[ $file ]] || continue # a crash cut the line short
		if ! [[ $phase == @(suite|attempt) && $attempt =~ ^[1-9][0-9]{0,5}$ && $file != *..* ]] ||
			((attempt > attempts)); then
			die invalid_record "'$log/$SBX_EACH_ID.paid' has a line that sbx-loop did not write; remove the file to start this task afresh"
		fi
		jq -en 'input.error.code | IN(null, "no_code", "reply_cut_off")' <"$log/$file" >/dev/null 2>&1 || continue
		if [[ $file == *-llm-judge.out.json ]]; then
			paid_verdict=${paid_verdict:-$log/$file}
		else
			paid_phase=$phase paid_attempt=$attempt paid_program=$log/$file
			return
		fi
	done < <(tac "$log/$SBX_EACH_ID.paid")
}

# ask TOOL ARG...: a stage that may be paid for.
ask() {
	[[ ! $journal ]] ||
		printf '%s %s %s/%03d-%s.out.json\n' "$phase" "$attempt" "${journal##*/}" $((step + 1)) "$1" \
			>>"$log/$SBX_EACH_ID.paid"
	stage "$@"
}

# take_up FILE: that record, in today's sandbox.
take_up() {
	# shellcheck disable=SC2016 # jq's variable
	stage jq -c --slurpfile old "$1" '$old[0] + {sandbox}'
}

# A verdict holds if the program has ended as it did then.
verdict_holds() {
	# shellcheck disable=SC2016 # jq's variable
	[[ $paid_verdict ]] && jq -e --slurpfile old "$paid_verdict" \
		'.error == null and .result.exit_code == $old[0].result.exit_code' "$record" >/dev/null 2>&1
}

record_is() {
	jq -e "$1" "$record" >/dev/null 2>&1
}
