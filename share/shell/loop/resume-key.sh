# shellcheck shell=bash
# Opens the --log directory, and computes the resume key: a digest of all that can change how a task
# turns out.  Stored logs name their tasks by it, so the text that is digested must never change.

LOG_FORMAT='sbx-loop log 1'

# shellcheck disable=SC2016 # The variable is jq's.
key_backend() {
	if given dotenv && ! given hosts && ! given backend; then
		sbx-each "${for_dotenv[@]}" -n --jq '$ENV.SBX_BACKEND // "local"' cat 2>/dev/null
	else
		printf '%s\n' "${opt[backend]-${SBX_BACKEND:-local}}"
	fi
}

# Prints the model's name, or the server's address if the server chooses the model.
key_model() {
	local model
	model=$(llm-gen --dry-run --jq .model "${for_dotenv[@]}" "${for_model[@]}" 'any task' 2>/dev/null)
	[[ $model != null ]] || model=${opt[base-url]:-${OPENAI_BASE_URL-}}
	printf '%s\n' "$model"
}

# digest_files PATH
digest_files() {
	[[ ! -f $1 ]] || cksum <"$1"
	[[ ! -d $1 ]] || find_inputs "$1" ! -name '*.pyc' -exec cksum {} + | LC_ALL=C sort
}

key_text() {
	local file
	printf '%s\n' "$(key_backend)" "${key_lines[@]}" | LC_ALL=C sort -s -k 1,1
	! given hosts || return 0
	key_model
	for file in "${opt[tests]-}" "${puts[@]}"; do
		[[ ! -f $file ]] || cksum <"$file"
	done
	for file in "${secret[@]}"; do
		[[ -f $file && $file == "${opt[tests]-}" ]] || digest_files "$file"
	done
	digest_setup_files
	! given repo || given apply || digest_repository
}

# find_inputs DIRECTORY TEST...: applies find's tests to the files in a --put directory.
# It skips this run's own input and output, which differ from one run to the next.
find_inputs() {
	local path own=("${opt[log]}" "${opt[o]-}" "/proc/$$/fd/"{0,1,2} "${excluded[@]}")
	local skipped=(-name .git -o -name '.env*')
	for path in "${gets[@]}"; do
		path=$(basename -- "$path")
		[[ $path == @(.|..|/) ]] || own+=("${opt[to]}/$path" "${opt[to]}"/[0-9]*/"$path")
	done
	for path in "${own[@]}"; do
		[[ $path == /* || ! $path ]] || path=$PWD/$path
		[[ ! -e $path ]] || skipped+=(-o -samefile "$(realpath -- "$path")")
	done
	(cd -- "$1" && find . -mindepth 1 \( "${skipped[@]}" \) -prune -o ! -type d "${@:2}") 2>/dev/null
}

# edited_since_log_began DIRECTORY...
edited_since_log_began() {
	local path since
	since=$(realpath -- "${opt[log]}/format")
	for path; do
		[[ ! $(find_inputs "$path" -newer "$since" -print -quit) ]] || return 0
	done
	return 1
}

# key_of_edits FILE: prints a digest of the --put directories if they have changed since the first run,
# whose digest FILE holds.  Unchanged directories add nothing to the key, so that older logs still match.
# With --hosts, the digest is of all the files that are sent.
key_of_edits() {
	local directories=() path digest lock
	for path in "${puts[@]}"; do
		[[ ! -d $path ]] || directories+=("$path")
	done
	if given hosts; then
		[[ $packing ]] || return 0
		digest=$(digest_sent_files)
	else
		((${#directories[@]})) || return 0
		digest=$(for path in "${directories[@]}"; do
			find_inputs "$path" -printf '%p %y %m %l\n' -type f -exec sha256sum {} + | LC_ALL=C sort
		done | sha256sum)
	fi
	digest=${digest%% *}
	exec {lock}>>"$1" && flock "$lock"
	[[ -s $1 ]] || { edited_since_log_began "${directories[@]}" && echo unknown || echo "$digest"; } >&"$lock"
	[[ $(<"$1") == "$digest" ]] || echo " $digest"
}

open_log() {
	local log=${opt[log]} found key
	found=$(cat -- "$log/format" 2>/dev/null)
	[[ ! $found || $found == "$LOG_FORMAT" ]] ||
		die usage "--log '$log' has another format than '$LOG_FORMAT'; it needs a newer sbx"
	[[ $found && -w $log ]] || { mkdir -p -- "$log" && echo "$LOG_FORMAT" >"$log/format"; } 2>/dev/null ||
		die io_error "cannot write in --log '$log'"
	! given repo || exclude_own_output
	key=$(key_text | sha256sum)
	! given apply || join_series "$log/${key:0:16}.applied"
	for_batch+=(--resume "$log" --settings "${key%% *}${opt[series]-}$(key_of_edits "$log/${key:0:16}.directories")")
	if given resume || given jobs || given hosts || given token-budget; then
		opt+=([resume]=true)
	else
		for_batch+=(--redo)
	fi
}
