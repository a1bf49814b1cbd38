# shellcheck shell=bash
# What a repository adds to the resume key, so that a log is taken up only for the same files.

# This run's own output may be in the repository, and differs from one run to the next.
exclude_own_output() {
	local path name
	for path in "${opt[o]-}" "/proc/$$/fd/"{0,1,2}; do
		[[ ! -f $path ]] || for_digest+=(--exclude "$(realpath -- "$path")")
	done
	for name in "${gets[@]}"; do
		name=$(basename -- "$name")
		[[ $name != @(.|..|/) ]] || continue
		for path in "${opt[to]}/$name" "${opt[to]}"/[0-9]*/"$name"; do
			for_digest+=(--exclude "$path")
		done
	done
}

# Without the ./ before it, find would take a name that starts with a dash for an action.
digest_repository() {
	sbx-pick --list "${for_put[@]}" "${for_digest[@]}" -- "${opt[repo]}" | sed -z 's|^|./|' |
		(cd -- "${opt[repo]}" && xargs -0r sh -c 'find "$@" -maxdepth 0 -printf "%p %m %l\n" -type f -exec cksum {} +' sh)
}

# Prints the line of the file opt[applied] that says: this series of runs left the repository as it now is.
applied_line() {
	echo "1 $1 $(digest_repository | sha256sum)"
}

note_applied() {
	applied_line "$1" >"${opt[applied]}"
}

# --apply changes the repository, so the key has a series of runs in its place.  A run goes on with
# the last series if nothing else has changed the repository since.
join_series() {
	local series='' line
	opt+=([applied]=$1)
	[[ ! -e $1 ]] || read -r _ series _ <"$1"
	line=$(applied_line "$series")
	if [[ ! $series || $line != "$(<"$1")" ]]; then
		series=$SRANDOM$SRANDOM
		echo "1 $series ${line#1 * }" >"$1"
	fi
	opt+=([series]=$series)
}
