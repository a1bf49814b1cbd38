# shellcheck shell=bash
# Finds the mistakes in sbx-loop's command line once, before any task costs tokens.

# accepts TOOL OPTION...: has the tool that owns the options validate them.
accepts() {
	local complaint
	complaint=$("$@" 2>&1 >/dev/null) || die usage "${complaint#*: }"
}

validate_own_options() {
	local checks=${opt[check]+1}${opt[tests]+1}${opt[write-tests]+1}
	((${#tasks[@]} <= 1)) || die usage "the task must be one operand; put quotes around it"
	[[ ${opt[attempts]} =~ ^[1-9][0-9]{0,5}$ ]] ||
		die usage "--attempts needs a whole number above zero, not '${opt[attempts]}'"
	[[ ${opt[to]} == . ]] || given get || die usage "--to is where --get copies to; add --get PATH"
	[[ ${opt[log]-} ]] || ! given resume || die usage "--resume takes up a log; add --log DIR"
	((${#checks} <= 1)) || die usage "give only one of --check, --tests and --write-tests"
	[[ ${opt[jobs]-} ]] || return 0
	[[ ${opt[jobs]} =~ ^[1-9][0-9]{0,3}$ ]] || die usage "-j needs a whole number above zero, not '${opt[jobs]}'"
	((${#tasks[@]} == 0)) || given i ||
		die usage "-j is for the records of stdin, which a TASK replaces; give a file with <FILE"
}

validate_options() {
	validate_own_options
	((${#for_pick[@]} == 0)) || accepts doc-pick "${for_pick[@]}" --version
	((${#for_crawl[@]} == 0)) || accepts doc-crawl "${for_crawl[@]}" --version
	((${#for_create[@]} == 0)) || accepts sbx-create "${for_create[@]}" --version
	((${#for_exec[@]} == 0)) || accepts sbx-exec "${for_exec[@]}" --version
	if given hosts; then
		validate_hosts
	elif ((${#for_gen[@]} + ${#for_model[@]})); then
		accepts llm-gen "${for_gen[@]}" "${for_model[@]}" ${opt[write-tests]+--write-tests} --dry-run 'any task'
	fi
}
