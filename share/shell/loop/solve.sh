# shellcheck shell=bash
# usage: solve.sh LOG OPTION...
# The loop itself, for the one record on stdin.  It uses only what the tools' manuals promise.
#
#     generate -> check imports -> execute -> judge -> finish
#         ^-------------'----------------------'  retry
#
# Each run of jq 1.6 costs some 25 ms, so an ordinary attempt has none.
set -u

TOOL=sbx-loop
here=${BASH_SOURCE[0]%/*}
# shellcheck source=share/shell/common.sh
. "$here/../common.sh"
# shellcheck source=share/shell/loop/options.sh
. "$here/options.sh"
# shellcheck source=share/shell/loop/resume.sh
. "$here/resume.sh"
# shellcheck source=share/shell/loop/requirements.sh
. "$here/requirements.sh"

scratch='' leash='' step=0 may_exist=false dirty=false judged=false fingerprint=''

tell() {
	$quiet || say "$@"
}

clean_up() {
	stop_jobs
	if $may_exist && $keep; then
		say "kept the sandbox $box; end it with: sbx-delete -s $box"
	elif $may_exist; then
		sbx-delete -s "$box" >/dev/null
	fi
	rm -rf "$scratch"
	[[ ! $leash ]] || echo 2>/dev/null 1>&"$leash"
}

# No trap sees kill -9 of our whole group, so a process outside it waits for our last word.
guard_against_kill() {
	local sandbox=$box
	! $keep || sandbox=''
	# shellcheck disable=SC2016 # for that shell
	exec {leash}> >(exec setsid /bin/sh -c 'read -r _ || { rm -rf "$1"; [ ! "$2" ] || sbx-delete -s "$2"; }' \
		sh "$scratch" "$sandbox" >/dev/null 2>&1)
}

# stage COMMAND...: passes the record through it.  A record with an error flows on unworked.
stage() {
	local input=$record name
	printf -v name '%s/%03d-%s' "$journal" $((++step)) "$1"
	record=$scratch/$((step % 2))
	if [[ $journal ]]; then
		cat "$input" >"$name.in.json" || die io_error "cannot write '$name.in.json' for --log"
		record=$name.out.json
	fi
	interruptibly "$@" <"$input" >"$record"
}

# aside TOOL ARG...: works on the sandbox without touching the record.
aside() {
	interruptibly "$1" -s "$id" "${@:2}"
}

# retry_because FILTER [JQ-OPTION...]: turns the record's error, which is the model's fault, into a verdict.
retry_because() {
	stage jq -c "${@:2}" ".verdict = {decision: \"retry\", explanation: ($1)} | del(.error)" || return "$FAILED"
	return 1
}

# fail_with CODE MESSAGE: gives the record an error, as a tool would.
fail_with() {
	say "$2"
	# shellcheck disable=SC2016 # jq's variables
	stage jq -c --arg tool "$TOOL" --arg code "$1" --arg message "$2" \
		'.error = {$tool, $code, $message, retryable: false}'
	return "$FAILED"
}

error_is() {
	jq -en 'input.error.code | IN($ARGS.positional[])' --args "$@" <"$record" >/dev/null 2>&1
}

# generate OPTION...
generate() {
	if [[ $paid_program ]]; then
		tell "$stage_name: taking up the logged answer"
		take_up "$paid_program" && paid_program='' && record_is '.error == null' && return
	else
		tell "$stage_name: asking the model"
		paid_verdict=''
		((${#docs[@]} == 0)) || stage doc-pick "${for_pick[@]}" "$SBX_LOOP_PAGES"
		ask llm-gen "${for_gen[@]}" "${briefing[@]}" "${for_put[@]}" "${for_model[@]}" "$@" && return
	fi
	error_is no_code reply_cut_off || return "$FAILED"
	retry_because .error.message
}

# Sets fingerprint, which is empty if the script failed.
reset() {
	aside sbx-exec --raw -- /bin/sh -c "$(<"$here/../../guest/reset.sh")" sh "$@" >"$scratch/reset" 2>/dev/null
	fingerprint=$(<"$scratch/reset")
}

create() {
	may_exist=true
	stage sbx-create "${for_create[@]}" -i -s "$box" || {
		may_exist=false
		return "$FAILED"
	}
	id=$box
	# Some clouds can find a name only by listing every sandbox.
	[[ $backend == local ]] || id=$(jq -r .sandbox.id "$record")
	if ((attempts > 1)) || $write_tests; then
		reset
	fi
	pristine=$fingerprint
}

# The sandbox is kept for its caches, unless the last attempt spoiled what it started with.
put_afresh() {
	if $dirty; then
		reset "${pristine% *}"
		if [[ ! $fingerprint || $fingerprint != "$pristine" ]]; then
			aside sbx-delete >/dev/null
			create || return
		fi
	fi
	dirty=true
	stage sbx-put "${for_put[@]}" -- "${puts[@]}"
}

# A failed import check stands only if the run then fails in the same words, so it cannot refuse a
# program that works.
run() {
	local refusal='' status
	tell "$stage_name: checking the imports"
	stage sbx-exec "${for_exec[@]}" --imports || refusal=$(<"$record")
	note_outputs
	tell "$stage_name: running"
	stage sbx-exec "${for_exec[@]}" "${check[@]}" && return
	status=$?
	# shellcheck disable=SC2016 # jq's variables
	[[ ! $refusal ]] || stage jq -c --slurpfile early <(printf %s "$refusal") '
		($early[0].result.stderr // "" | split("\n") | map(select(. != "")) | last) as $complaint
		| if $complaint and (.result.stderr // "" | contains($complaint)) then $early[0] else . end'
	return "$status"
}

judge() {
	local verbose=(--verbose)
	judged=true
	! $quiet || verbose=()
	if verdict_holds; then
		take_up "$paid_verdict" || return "$FAILED"
		record_is '.verdict.decision == "finish"'
	else
		ask llm-judge "${verbose[@]}" "$@"
	fi
}

try_program() {
	generate && put_afresh || return
	if run; then
		require_outputs || return
	fi
	tell "$stage_name: judging"
	case $judge,${#check[@]} in
	always,*) judge "${for_model[@]}" ;;
	auto,0) judge --trust-check "${for_model[@]}" ;;
	*) judge --no-model ;;
	esac
}

prepare() {
	create || return
	# A path that is wrong shows now, before the model is paid.
	((${#puts[@]} == 0)) || stage sbx-put "${for_put[@]}" -- "${puts[@]}" || return
	require_toolchain
}

# A suite that passes here is frozen: it stays in the record's files, and is put for each attempt.
try_suite() {
	generate --write-tests && put_afresh || return
	tell "$stage_name: checking that it loads, and fails without a solution"
	if stage sbx-exec "${for_exec[@]}" --vet; then
		stage jq -c 'del(.result)' || return "$FAILED"
	else
		judge --no-model
	fi
}

# repeat PHASE FUNCTION: until it gives another status than 1, or the attempts run out.
repeat() {
	local phase=$1 attempt=1 stage_name status
	[[ $paid_phase != "$phase" ]] || attempt=$paid_attempt
	for (( ; attempt <= attempts; attempt++)); do
		stage_name="$phase $attempt of $attempts"
		if $dirty && $renew; then
			stage sbx-extend --ttl 30m
		fi
		"$2"
		status=$?
		((status == 1)) || break
	done
	return "$status"
}

solve() {
	[[ ! $log ]] || open_journal
	prepare || return "$FAILED"
	if $write_tests && [[ $paid_phase != attempt ]]; then
		repeat suite try_suite || return
	fi
	repeat attempt try_program || return
	((${#gets[@]} == 0)) || stage sbx-get --to "$to${jobs:+/$SBX_EACH_NUMBER}" -- "${gets[@]}"
}

# A stage that was killed, or met a full disk, may have left no record to print.
finish() {
	if (($1 > 1)) && ! jq -en 'input.error' <"$record" >/dev/null 2>&1; then
		die io_error "a stage left no record in '${record%/*}'; if that disk is full, set TMPDIR"
	fi
	local status=$1
	# A record that arrived solved must not look so after a failure.
	((status <= 1)) || $judged || ! record_is '.verdict.decision == "finish"' ||
		stage jq -c 'del(.verdict)'
	if $may_exist && ! $keep; then
		stage sbx-delete && may_exist=false || status=$FAILED
	fi
	cat "$record"
	exit $((status > 1 ? FAILED : status))
}

log=$1
parse_options "${@:2}"
[[ ! ${SBX_LOOP_PYTEST-} ]] || add_pytest_to_setup
# The id is chosen here, so that the sandbox can be deleted even if its create is interrupted.
printf -v box '%s:loop-%08x%08x%08x' "$backend" "$SRANDOM" "$SRANDOM" "$SRANDOM"
on_exit clean_up
scratch=$(mktemp -d -t sbx-loop.XXXXXXXX) || die io_error "cannot make a temporary folder; set TMPDIR"
guard_against_kill
record=/dev/stdin
solve
finish $?
