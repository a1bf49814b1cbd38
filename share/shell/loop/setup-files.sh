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

validate_setup_files() {
	local path kept
	given setup-file || return 0
	accepts ask_about_setup_files digest "${setup_files[@]}"
	for path in "${setup_files[@]}"; do
		for kept in ${opt[log]:+"${opt[log]}"} "${excluded[@]}"; do
			[[ $(realpath -m -- "$kept")/ != "$(realpath -- "$path")"/* ]] ||
				die usage "--setup-file '$path' holds '$kept', which must stay out of sandboxes; name the other files in it"
		done
	done
}

digest_setup_files() {
	! given setup-file || ask_about_setup_files digest "${setup_files[@]}"
}
