# shellcheck shell=bash
# The parsed command line.  sbx-loop fills it in once, and each task.sh gets a read-only copy.

# The last value of each option that was given, by its long name.  A flag's value is "true".
declare -A opt=()

# The values of --get and --put, and the paths of tests and answers, which no program may read.
gets=() puts=() withheld=()
# A list named for_X holds options with their values, ready to be passed to a tool.
for_briefing=() for_check=() for_create=() for_exec=() for_gen=() for_model=() for_pick=() for_put=()
for_digest=() for_edit=() for_repo_pick=() for_require=()
TASK_LISTS=(gets puts withheld for_briefing for_check for_create for_exec for_gen for_model for_pick for_put
	for_digest for_edit for_repo_pick for_require)

# append LIST WORD...
append() {
	local -n list=$1
	list+=("${@:2}")
}

given() {
	[[ -v opt[$1] ]]
}

# Whether a flag has named a check.  A record can still have one of its own.
given_check() {
	given check || given tests || given cases || given hidden || given write-tests
}

# export_config LIST: appends the configuration as pairs of words, so that no value is ever evaluated.
export_config() {
	local name all word
	for name in "${!opt[@]}"; do
		append "$1" "--$name" "${opt[$name]}"
	done
	for name in "${TASK_LISTS[@]}"; do
		all="${name}[@]"
		for word in "${!all}"; do
			append "$1" "$name" "$word"
		done
	done
}

# import_config WORD...: takes the pairs of export_config.
import_config() {
	while (($#)); do
		case $1 in
		--*) opt[${1#--}]=$2 ;;
		*) append "$1" "$2" ;;
		esac
		shift 2
	done
	readonly opt "${TASK_LISTS[@]}"
}
