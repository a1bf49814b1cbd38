# shellcheck shell=bash
# What sbx-loop does once for all of its tasks: it crawls the documentation and builds the setup.

# run_tied COMMAND...: for use within $(...).  The command is ended if sbx-loop is.
run_tied() {
	exec setpriv --pdeathsig TERM "$@" </dev/null
}

# Sets opt[pages].  A site is crawled once a day.  Files are read every time, since the user may be editing them.
crawl_docs() {
	local cache key source lock output directory=''
	cache=$(cache_directory docs-v1)
	for source in "${docs[@]}"; do
		[[ $source == *://* ]] || directory=$PWD
	done
	key=$(printf '%s\0' "${for_crawl[@]}" "${docs[@]}" "$directory" | sha256sum)
	opt+=([pages]=$cache/${key:0:32}.jsonl)
	(umask 077 && mkdir -p "$cache") || die io_error "cannot write in '$cache'; set SBX_CACHE_DIR"
	# On one of the --hosts, each task has an sbx-loop of its own, and only one of them should crawl.
	exec {lock}>"${opt[pages]}.lock" && flock "$lock"
	if [[ $directory || ! $(find "${opt[pages]}" -mtime -1 2>/dev/null) ]]; then
		find "$cache" -name '*.jsonl*' -mtime +7 -delete
		say "reading the documentation"
		output=$(run_tied doc-crawl "${for_crawl[@]}" -o "${opt[pages]}" -- "${docs[@]}") || {
			! $RECORD_ERRORS || printf '%s\n' "${output##*$'\n'}"
			exit "$FAILED"
		}
	fi
	exec {lock}>&-
}

# If the sandbox lacks the program that runs a suite, installing it becomes part of the setup.
# The model is told only the user's part of the setup.
provide_test_runner() {
	local level probe install
	while IFS=$'\t' read -r level probe install; do
		[[ $level == installable ]] || continue
		sbx-exec --new "${for_dotenv[@]}" "${for_machine[@]}" -c "$probe" >/dev/null 2>&1
		(($? == 3)) || continue
		if [[ ${opt[setup]-} ]]; then
			opt[setup]="(${opt[setup]}"$'\n'") && $install"
		else
			opt[setup]=$install
			for_create+=(--setup-net)
		fi
		for_create+=(--setup "${opt[setup]}")
	done < <(llm-gen --needs --raw "${for_gen[@]}" ${opt[write-tests]+--write-tests} 'any task' 2>/dev/null)
}

# Packages are installed without the user's setup, so the machine itself must have the installer.
require_installer() {
	local level probe
	while IFS=$'\t' read -r level probe; do
		[[ $level == installer ]] || continue
		sbx-exec --new "${for_dotenv[@]}" "${for_machine[@]}" -c "$probe" >/dev/null
		# A sandbox that cannot be made is the first task's error to report.
		[[ $? == @(0|"$FAILED") ]] || die unsupported \
			"--install needs an installer on the machine or in the --image, before any --setup; this fails there: $probe"
	done < <(llm-gen --needs --raw "${for_gen[@]}" 'any task' 2>/dev/null)
}

# command_for_here LIST: appends the command that solves one task on this machine.
command_for_here() {
	local output
	! given install || require_installer
	! given docs || crawl_docs
	if { given tests || given hidden || given write-tests; } && ! given from; then
		provide_test_runner
	fi
	for_batch+=("${for_dotenv[@]}" --jobs "${opt[jobs]:-1}")
	# The setup is built before the workers start, so that a failing setup runs only once.
	if ((${opt[jobs]:-1} > 1)) && [[ ${opt[setup]-} ]] &&
		! output=$(run_tied sbx-exec --new "${for_dotenv[@]}" "${for_create[@]}" --no-fail -- true); then
		# shellcheck disable=SC2016 # The variable is jq's.
		append "$1" jq -c --argjson failure "${output##*$'\n'}" '.error = $failure.error'
		return
	fi
	given quiet || for_batch+=(--verbose)
	((${opt[jobs]:-1} == 1)) || opt+=([quiet]=true)
	append "$1" bash "$LOOP/task.sh"
	export_config "$1"
}

# show_first_edit_requests COMMAND...: the check runs, because its failure decides which files are shown.
show_first_edit_requests() {
	local documents=(cat)
	local check=(sbx-check --baseline "${for_dotenv[@]}" "${for_check[@]}" "${for_create[@]}" "${for_exec[@]}"
		"${for_put[@]}" "${puts[@]/#/--put=}")
	! given docs || { crawl_docs && documents=(doc-pick "${for_pick[@]}" "${opt[pages]}"); }
	((${#tasks[@]} == 0)) || exec < <(printf %s "${tasks[0]}" | jq -cRs '{task: .}')
	"${check[@]}" | sbx-pick "${for_repo_pick[@]}" "${for_put[@]}" "${withheld[@]/#/--exclude=}" -- "${opt[repo]}" |
		"${documents[@]}" | "$@" -i
	exit
}

# Prints the first request of each task, as --dry-run asks, and exits.
show_requests() {
	local show=(llm-gen --dry-run "${for_each[@]}" "${for_dotenv[@]}" "${for_gen[@]}" "${for_model[@]}")
	! given write-tests || show+=(--write-tests)
	# Under --hosts, a path may exist only on those machines.
	given hosts || show+=("${for_briefing[@]}" "${for_put[@]}")
	! given repo || show_first_edit_requests "${show[@]}" "${for_edit[@]}"
	given docs || exec "${show[@]}" -- "${tasks[@]}"
	crawl_docs
	((${#tasks[@]} == 0)) || exec < <(printf %s "${tasks[0]}" | jq -cRs '{task: .}')
	doc-pick "${for_pick[@]}" "${opt[pages]}" | "${show[@]}" -i
	exit
}
