# shellcheck shell=bash
# --setup-file: where the files go, and what they add to the resume key.

setup_files=()

ask_about_setup_files() {
	"${LOOP%/share/sbx/*}/libexec/sbx/sbx-setup-files" "$@"
}

# sbx-create is not told of the repository, so each of its files is marked with its place there.
pass_setup_files() {
	local i
	for i in "${!setup_files[@]}"; do
		! given repo || setup_files[i]=$(ask_about_setup_files place "${opt[repo]}" "${setup_files[i]}")
		for_create+=(--setup-file "${setup_files[i]}")
	done
}

# lies_in PATH DIRECTORY
lies_in() {
	[[ $(realpath -m -- "$1")/ == "$(realpath -m -- "$2")"/* ]]
}

validate_setup_files() {
	local path kept
	given setup-file || return 0
	accepts ask_about_setup_files digest "${setup_files[@]}"
	for kept in ${opt[log]:+"${opt[log]}"} "${excluded[@]}"; do
		for path in "${setup_files[@]}"; do
			! lies_in "$kept" "$path" ||
				die usage "--setup-file '$path' holds '$kept', which must stay out of sandboxes; name the other files in it"
		done
		while read -rd '' path; do
			! lies_in "$path" "$kept" ||
				die usage "a --setup-file includes or links to '$path', but '$kept' must stay out of sandboxes"
		done < <(ask_about_setup_files unnamed "${setup_files[@]}")
	done
}

digest_setup_files() {
	! given setup-file || ask_about_setup_files digest "${setup_files[@]}"
}
