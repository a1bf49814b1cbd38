# shellcheck shell=bash disable=SC2154 # the variables are those of options.sh
# --log, for a whole run: its format, and what makes two runs' tasks the same.

# What tells this run's tasks from those of another in the same folder.
# shellcheck disable=SC2016 # jq's variable
settings() {
	local file model backend=$backend
	((${#dotenv[@]} == 0 || ${#hosts[@]})) || $backend_given ||
		backend=$(sbx-each "${dotenv[@]}" -n --jq '$ENV.SBX_BACKEND // "local"' cat 2>/dev/null)
	printf '%s\n' "$backend" "${decisive[@]}" | LC_ALL=C sort -s -k 1,1
	((${#hosts[@]} == 0)) || return 0
	model=$(llm-gen --dry-run --jq .model "${dotenv[@]}" "${for_model[@]}" 'any task' 2>/dev/null)
	[[ $model != null ]] || model=${base_url:-${OPENAI_BASE_URL-}}
	printf '%s\n' "$model"
	for file in "$suite" "${puts[@]}"; do
		[[ ! -f $file ]] || cksum <"$file"
	done
}

# folder_contents FOLDER TEST...: applies find's tests to what the folder holds, but not to our own
# input and output, which differ from one run to the next.
folder_contents() {
	local path ours=(-name .git -o -name '.env*')
	for path in "$log" "$output_file" "/proc/$$/fd/"{0,1,2} "${excluded[@]}" "${got[@]}"; do
		[[ $path == /* || ! $path ]] || path=$PWD/$path
		[[ ! -e $path ]] || ours+=(-o -samefile "$(realpath -- "$path")")
	done
	(cd -- "$1" && find . -mindepth 1 \( "${ours[@]}" \) -prune -o ! -type d "${@:2}") 2>/dev/null
}

# Prints what sets the --put folders apart from what they first were under these settings, if anything.
# The first state adds nothing to a task's name, so the names in logs that never recorded it still hold.
folder_changes() {
	local folders=() got=() path digest first=$log/$1.folders lock
	for path in "${puts[@]}"; do
		[[ ! -d $path ]] || folders+=("$path")
	done
	((${#folders[@]} && ${#hosts[@]} == 0)) || return 0
	for path in "${gets[@]}"; do
		path=$(basename -- "$path")
		[[ $path == @(.|..|/) ]] || got+=("$to/$path" "$to"/[0-9]*/"$path")
	done
	digest=$(for path in "${folders[@]}"; do
		folder_contents "$path" -printf '%p %y %m %l\n' -type f -exec sha256sum {} + | LC_ALL=C sort
	done | sha256sum)
	exec {lock}>>"$first" && flock "$lock"
	[[ -s $first ]] || { has_older_tasks "${folders[@]}" && echo unknown || echo "${digest%% *}"; } >&"$lock"
	[[ $(<"$first") == "${digest%% *}" ]] || echo " ${digest%% *}"
}

# Whether the log may hold tasks from before the folders were last edited.
has_older_tasks() {
	local path since
	since=$(realpath -- "$log/format")
	for path; do
		[[ ! $(folder_contents "$path" -newer "$since" -print -quit) ]] || return 0
	done
	return 1
}

start_log() {
	local format='sbx-loop log 1' found digest
	found=$(cat -- "$log/format" 2>/dev/null)
	[[ ! $found || $found == "$format" ]] ||
		die usage "--log '$log' has another format than '$format'; it needs a newer sbx"
	[[ $found && -w $log ]] || { mkdir -p -- "$log" && echo "$format" >"$log/format"; } 2>/dev/null ||
		die io_error "cannot write in --log '$log'"
	digest=$(settings | sha256sum)
	for_batch+=(--resume "$log" --settings "${digest%% *}$(folder_changes "${digest:0:16}")")
	$resuming || for_batch+=(--redo)
}
