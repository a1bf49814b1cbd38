# shellcheck shell=bash
# Runs the tools of one task.  Only this file writes to the --log, and only this file replays from it.
#
# Each run of a task has a directory in the log, with the input and output of every tool.  Before each
# question to the model, ID.paid gets a line: the phase, the attempt, and the file for the answer.

# The state of this run.
declare -A journal=([directory]='' [count]=0 [phase]='' [attempt]=0)
# The answers that an earlier run has logged: its last program, and the verdict on that program.
declare -A logged=([phase]='' [attempt]=1 [program]='' [verdict]='')

open_journal() {
	local run answers=${opt[log]}/$SBX_EACH_ID.paid
	for ((run = 1; ; run++)); do
		journal[directory]=${opt[log]}/$SBX_EACH_ID-$run
		mkdir -- "${journal[directory]}" 2>/dev/null && break
		[[ -e ${journal[directory]} ]] || die io_error "cannot write in --log '${opt[log]}'"
	done
	tell "logging to ${journal[directory]}"
	# An answer is of no use once another task has changed the repository.
	[[ -e $answers && ! ${opt[applied]-} -nt $answers ]] || return 0
	if given resume; then
		find_logged_answers "$answers"
	else
		tell "starting afresh; --resume would take up the earlier run"
	fi
}

# find_logged_answers FILE: an answer counts if it was written whole and no tool failed.
find_logged_answers() {
	local phase attempt file
	while read -r phase attempt file; do
		[[ $file ]] || continue # A crash has cut the line short.
		if ! [[ $phase == @(suite|attempt) && $attempt =~ ^[1-9][0-9]{0,5}$ && $file != *..* ]] ||
			((attempt > opt[attempts])); then
			die invalid_record "'$1' has a line that sbx-loop did not write; remove the file to start this task afresh"
		fi
		file=${opt[log]}/$file
		record_is '.error.code | IN(null, "no_code", "reply_cut_off", "edit_failed")' 2>/dev/null <"$file" || continue
		if [[ $file == *-llm-judge.out.json ]]; then
			logged[verdict]=${logged[verdict]:-$file}
		else
			logged+=([phase]=$phase [attempt]=$attempt [program]=$file)
			return
		fi
	done < <(tac -- "$1")
}

# resumes_in PHASE: whether the earlier run stopped in this phase.
resumes_in() {
	[[ ${logged[phase]} == "$1" ]]
}

# first_attempt_of PHASE VARIABLE
first_attempt_of() {
	printf -v "$2" 1
	! resumes_in "$1" || printf -v "$2" %s "${logged[attempt]}"
}

# begin_attempt PHASE NUMBER
begin_attempt() {
	journal+=([phase]=$1 [attempt]=$2)
}

tell() {
	given quiet || say "$@"
}

announce() {
	tell "${opt[sample]:+sample ${opt[sample]}, }${journal[phase]} ${journal[attempt]} of ${opt[attempts]}: $1"
}

# run_tool TOOL ARG...: the step that runs a tool on the record.
run_tool() {
	local name status
	[[ ${journal[directory]} ]] || { interruptibly "$@"; return; }
	printf -v name '%s/%03d-%s' "${journal[directory]}" $((++journal[count])) "$1"
	if ! cat >"$name.in.json"; then
		journal[directory]=''
		fail_with io_error "cannot write '$name.in.json' for --log"
		return
	fi
	interruptibly "$@" <"$name.in.json" >"$name.out.json"
	status=$?
	pass_on <"$name.out.json" && return "$status"
}

# run_paid_tool TOOL ARG...: the same, for a tool that may ask the model.
run_paid_tool() {
	[[ ! ${journal[directory]} ]] ||
		printf '%s %s %s/%03d-%s.out.json\n' "${journal[phase]}" "${journal[attempt]}" \
			"${journal[directory]##*/}" $((journal[count] + 1)) "$1" >>"${opt[log]}/$SBX_EACH_ID.paid"
	run_tool "$@"
}

# replay FILE FILTER: prints the logged record with this run's sandbox, and returns 0 if the filter holds.
replay() {
	# shellcheck disable=SC2016 # The variable is jq's.
	run_tool jq -c --slurpfile old "$1" '$old[0] + {sandbox}' || return "$FAILED"
	record_is "$2" <"$1"
}

# ask_for_program TOOL ARG...: replays the logged program once, and otherwise runs the tool.
ask_for_program() {
	local file=${logged[program]}
	if [[ $file ]]; then
		announce "taking up the logged answer"
		logged[program]=''
		replay "$file" '.error == null'
	else
		announce "asking the model"
		logged[verdict]=''
		run_paid_tool "$@"
	fi
}

# ask_for_verdict TOOL ARG...: replays the logged verdict if the program has ended as it did then.
ask_for_verdict() {
	# shellcheck disable=SC2016 # The variable is jq's.
	if [[ ${logged[verdict]} ]] && record_is --slurpfile old "${logged[verdict]}" \
		'def ending: .result | [.exit_code, .check.passed != false]; .error == null and ending == ($old[0] | ending)'; then
		replay "${logged[verdict]}" '.verdict.decision == "finish"'
	else
		run_paid_tool "$@"
	fi
}
