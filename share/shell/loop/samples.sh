# shellcheck shell=bash
# --samples: several copies of task.sh solve the record at once, and the first in order that passes is kept.
# A sample that has passed leaves its sandbox to us, so that only the winner's files are fetched.

# start_sample NUMBER: sets $!.
start_sample() {
	local config=()
	export_config config
	other_boxes+=("${box[name]}-$1")
	SBX_EACH_ID=${SBX_EACH_ID-}-sample$1 bash "$LOOP/task.sh" "${config[@]}" --sample "$1" --name "${box[name]}-$1" \
		<"$scratch/task" >"$scratch/sample.$1" &
}

# Prints the record of the chosen sample, with the tokens of every sample that has ended.
# merge_samples CHOSEN FILE...
merge_samples() {
	# shellcheck disable=SC2016 # The variables are jq's.
	jq -cnR --argjson chosen "$1" --slurpfile task "$scratch/task" --slurpfile best "$scratch/sample.$1" '
		($task[0].usage // {}) as $before
		| reduce (inputs | fromjson? | .usage // {} | to_entries[]) as $each
			($before; .[$each.key] += $each.value - ($before[$each.key] // 0))
		| $best[0] + {sbx_sample: $chosen} + if length > 0 then {usage: .} else {} end' "${@:2}"
}

# Without a winner, the first sample that reached a verdict is shown.
solve_in_samples() {
	local n jobs=() status chosen=1 best=256
	pass_on >"$scratch/task"
	for ((n = 1; n <= opt[samples]; n++)); do
		start_sample "$n"
		jobs[n]=$!
	done
	for ((n = 1; n <= opt[samples] && best != 0; n++)); do
		wait "${jobs[n]}"
		status=$?
		((status >= best)) || chosen=$n best=$status
	done
	stop_jobs
	if ((best <= 1)); then
		adopt_sandbox "${box[name]}-$chosen" "$scratch/sample.$chosen"
	fi
	merge_samples "$chosen" "$scratch"/sample.* && return "$((best > 1 ? FAILED : best))"
}
